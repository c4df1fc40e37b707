#pragma once

#include "isa/vector.h"
#include "kernels/unary_contract.h"

namespace convlet::CONVLET_TARGET {

template <Arithmetic kArithmetic>
CONVLET_INLINE F32 product_plus(F32 a, F32 b, F32 c) {
  return kArithmetic == Arithmetic::kFastest ? multiply_add(a, b, c) : a * b + c;
}

// Two numbers whose product is exp(x) within 3e-7 of it, so that a caller can fuse the multiply.
struct Exponential {
  F32 mantissa;
  F32 power_of_two;
};

// For x up to 89. The result is 0 below -87.7 and infinite above 88.4.
template <Arithmetic kArithmetic>
CONVLET_INLINE Exponential exponential(F32 x) {
  const auto step = [](F32 a, F32 b, float c) {
    return product_plus<kArithmetic>(a, b, splat<F32>(c));
  };
  x = at_least(x, splat<F32>(-88));
  // x = n * ln(2) + r. The sum leaves n, with the exponent's bias, in its low bits.
  constexpr float kMagic = 0x1.8p23F + 127;
  const F32 biased = step(x, splat<F32>(0x1.715476p0F), kMagic);
  const F32 n = biased - kMagic;
  F32 r = product_plus<kArithmetic>(n, splat<F32>(-0x1.62e4p-1F), x);  // exact
  r = product_plus<kArithmetic>(n, splat<F32>(-0x1.7f7d1cp-20F), r);
  // The polynomial with the least relative error for |r| <= ln(2) / 2.
  F32 p = step(splat<F32>(0x1.0fa822p-7F), r, 0x1.573a6cp-5F);
  p = step(step(step(p, r, 0x1.555a6cp-3F), r, 0x1.fffdc6p-2F), r, 0x1.fffff6p-1F);
  return {step(p, r, 1), as<F32>(as<U32>(biased) << 23)};
}

}  // namespace convlet::CONVLET_TARGET
