// Kernels that move bytes. Strides are in bytes, counts are 1 or more, and no output overlaps its
// input.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/cpu.h"

namespace convlet {

// Rows of adjacent elements in the input, and where they go.
struct Rows {
  const std::byte* input;
  size_t input_stride;
  std::byte* output;
  size_t output_stride;
  size_t rows;
  size_t columns;
};

struct CopyKernels {
  using Built = TargetList<CONVLET_COPY_TARGETS>;

  Target target;
  // The columns are bytes. Output row i is input row indices[i], or row i if `indices` is null.
  void (*copy)(const Rows&, const uint32_t* indices);
};

struct TransposeKernels {
  using Built = TargetList<CONVLET_TRANSPOSE_TARGETS>;
  // Each column of the input becomes a row of the output.
  using Transpose = void (*)(const Rows&);

  Target target;
  Transpose transpose[3];  // for elements of 1, 2 and 4 bytes
};

}  // namespace convlet
