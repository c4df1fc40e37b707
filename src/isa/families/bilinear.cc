#include "kernels/bilinear.h"

namespace convlet {

template <>
const BilinearKernels& kernels_of<BilinearKernels, Target::CONVLET_TARGET>() {
  using namespace CONVLET_TARGET;
  static constexpr BilinearKernels kKernels = {
      .target = kTarget,
      .interpolate = {nullptr, interpolate_run<float>, interpolate_run<Half>,
                      interpolate_run<uint8_t>, interpolate_run<int8_t>},
  };
  return kKernels;
}

}  // namespace convlet
