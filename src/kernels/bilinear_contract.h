#pragma once

#include <cstddef>
#include <cstdint>

#include "base/cpu.h"
#include "convlet.h"
#include "spec/resize.h"

namespace convlet {

// A piece of one output row. Strides are in bytes.
struct BilinearRun {
  const std::byte* rows[2];
  float row_weights[2];
  size_t input_stride;
  const Neighbours* columns;  // one for each output pixel
  size_t pixels;
  size_t channels;
  std::byte* output;
  size_t output_stride;
};

struct BilinearKernels {
  using Built = TargetList<CONVLET_BILINEAR_TARGETS>;
  using Interpolate = void (*)(const BilinearRun&);

  Target target;
  Interpolate interpolate[CONVLET_QS8 + 1];  // by dtype
};

}  // namespace convlet
