#pragma once

#include <cstddef>

#include "base/cpu.h"

namespace convlet {

struct SoftmaxKernels {
  using Built = TargetList<CONVLET_SOFTMAX_TARGETS>;
  // One row of 1 or more elements, perhaps in place. `beta` is positive and finite.
  using Row = void (*)(const float* input, float* output, size_t count, float beta);

  Target target;
  Row rows[2];  // by Arithmetic
};

}  // namespace convlet
