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
#ifdef CONVLET_MULTIPLIES_MATRICES
    return gemm_kernels<MatrixProduct>(1.8);
#else
    return gemm_kernels<Product<Input, int8_t, U32, 4>>(2);
#endif
  }
}

template <class Word>
IntegerProductKernels integer_product_kernels() {
  IntegerProductKernels table{};
  if constexpr (kTarget > Target::neon) {
    // Arm's extensions add nothing for words.
    table = kernels_of<IntegerProductKernels, Target::neon>();
  } else {
    table.word_gemm = gemm_kernels<Word, int8_t>(kTarget == Target::neon        ? 1
                                                 : std::is_void_v<ByteDotInput> ? 1.7
                                                                                : 2);
    table.depthwise = depthwise_kernels<Word>();
  }
  table.byte_gemm = byte_gemm_kernels<ByteDotInput>();
  table.byte_inputs_are_signed = std::is_signed_v<ByteDotInput>;
  return table;
}

}  // namespace CONVLET_TARGET

template <>
const IntegerProductKernels& kernels_of<IntegerProductKernels, Target::CONVLET_TARGET>() {
  using namespace CONVLET_TARGET;
  static const IntegerProductKernels kKernels = integer_product_kernels<WordProduct>();
  return kKernels;
}

}  // namespace convlet
