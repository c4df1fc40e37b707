#include "kernels/convolution_contract.h"
#include "kernels/depthwise.h"
#include "kernels/gemm.h"

namespace convlet {
namespace CONVLET_TARGET {

template <class Input>
constexpr GemmKernels byte_gemm_kernels() {
  if constexpr (std::is_void_v<Input>) {
    return {};
  } else {
    return gemm_kernels<Product<Input, int8_t, U32, 4>>(2);
  }
}

}  // namespace CONVLET_TARGET

template <>
const IntegerProductKernels& kernels_of<IntegerProductKernels, Target::CONVLET_TARGET>() {
  using namespace CONVLET_TARGET;
  static constexpr IntegerProductKernels kKernels = {
      .word_gemm = gemm_kernels<WordProduct, int8_t>(std::is_void_v<ByteDotInput> ? 1.7 : 2),
      .byte_gemm = byte_gemm_kernels<ByteDotInput>(),
      .byte_inputs_are_signed = std::is_signed_v<ByteDotInput>,
      .depthwise = depthwise_kernels<WordProduct>(),
  };
  return kKernels;
}

}  // namespace convlet
