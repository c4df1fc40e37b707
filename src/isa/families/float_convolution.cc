#include "kernels/convolution_contract.h"
#include "kernels/depthwise.h"
#include "kernels/finish.h"
#include "kernels/gemm.h"
#include "kernels/stage.h"

namespace convlet {

template <>
const FloatKernels& kernels_of<FloatKernels, Target::CONVLET_TARGET>() {
  using namespace CONVLET_TARGET;
  static constexpr FloatKernels kKernels = {
      .gemm = gemm_kernels<FloatProduct, Half, int8_t>(kHasFma ? 2 : 1.5),
      .depthwise = depthwise_kernels<FloatProduct>(),
      .stage_f32 = stage<F32, float>,
      .stage_f16 = stage<F32, Half>,
      .finish_f32 = finish_wide<float>,
      .finish_f16 = finish_wide<Half>,
  };
  return kKernels;
}

}  // namespace convlet
