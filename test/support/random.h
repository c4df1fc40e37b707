#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "support/tensor.h"

namespace convlet::test {

// Seeded choices that are the same with every compiler and standard library. Draw one value in a
// statement or in braces: the order in which a call's arguments are evaluated differs.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // For a fuzzer: integers come from `script` while it lasts, so that changing one byte changes one
  // choice. Bulk data does not use it up.
  explicit Random(std::span<const uint8_t> script) : script_(script) {}

  // All ranges include both ends.
  int64_t integer(int64_t low, int64_t high);
  size_t size(size_t low, size_t high);
  double real(double low, double high);
  double log_real(double low, double high);
  bool one_in(int64_t odds) { return integer(1, odds) == odds; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[size(0, choices.size() - 1)];
  }

  // Stored values: floats within [-1, 1] or integers over the dtype's whole range by default.
  Values values(convlet_dtype dtype, size_t count);
  Values values(convlet_dtype dtype, size_t count, double low, double high);

  // If quantized, with a scale within [0.001, 1] and any zero point that the dtype allows.
  convlet_type type(convlet_dtype dtype);

  // Dense half of the time, else with gaps; against either guard page.
  Layout layout(const Dims& dims);

  // Random values in a random layout.
  Tensor tensor(const convlet_type& type, const Dims& dims);

 private:
  uint64_t next();

  uint64_t state_ = 0;
  std::span<const uint8_t> script_;
};

}  // namespace convlet::test
