#include "kernels/convolution_contract.h"
#include "kernels/depthwise.h"
#include "kernels/finish.h"
#include "kernels/gemm.h"
#include "kernels/gemm_split.h"
#include "kernels/stage.h"

namespace convlet {

template <>
const FloatKernels& kernels_of<FloatKernels, Target::CONVLET_TARGET>() {
  using namespace CONVLET_TARGET;
  static constexpr FloatKernels kKernels = [] {
    constexpr float kRate = kHasFma ? 2 : 1.5;
    FloatKernels table{};
    table.gemm = gemm_kernels<FloatProduct, Half, int8_t>(kRate);
    enter_split_gemms<FloatProduct>(kRate, table.split_gemms);
    table.depthwise = depthwise_kernels<FloatProduct>();
    table.stage_f32 = stage<F32, float>;
    table.stage_f16 = stage<F32, Half>;
    table.finish_f32 = finish_wide<float>;
    table.finish_f16 = finish_wide<Half>;
    return table;
  }();
  return kKernels;
}

}  // namespace convlet
