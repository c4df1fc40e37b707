// Add or multiply on one block of rows. The kernels want long, plain rows of one element size; any
// operand that is short, repeated or of another size goes through a buffer in the L1 cache.
#pragma once

#include <cstddef>

#include "kernels/binary_contract.h"
#include "spec/binary.h"

namespace convlet {

// Strides are in bytes; an input's may be 0. The output may be an input.
struct BinaryPiece {
  InputRows a;
  InputRows b;
  OutputRows output;
  size_t rows;     // 1 or more
  size_t columns;  // likewise
  // Whether the input has one element a row, which stands for all the columns.
  bool a_repeats = false;
  bool b_repeats = false;
};

class Broadcast {
 public:
  Broadcast(const BinaryKernels& kernels, const BinarySpec& spec);

  // On the calling thread, which must be in FloatMode::kIeee.
  void compute(BinaryPiece piece) const;

  // A rough time for each element of the output.
  double nanoseconds() const;

 private:
  // The operation with its inputs in one order.
  struct Order {
    BinarySpec spec;  // as the kernel sees it
    size_t a_bytes;   // of a stored element
    size_t b_bytes;
  };

  void compute_staged(const BinaryPiece& piece, const Order& order) const;

  const BinaryKernels& kernels_;
  BinaryKernel kernel_;
  size_t lane_bytes_;    // of the kernel's elements
  size_t output_bytes_;  // of a stored element
  bool converts_;        // whether any stored element differs from the kernel's
  IntegerRange narrow_limits_ = {0, UINT8_MAX};
  Order orders_[2];
};

}  // namespace convlet
