#include "reference/quantization.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "support/dtypes.h"

namespace convlet::reference {

int32_t saturate_to_s32(int64_t value) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
}

float float_multiplier(double multiplier) {
  return static_cast<float>(std::clamp(multiplier, 0x1p-64, 0x1p64));
}

int32_t round_to_even(float value) {
  return static_cast<int32_t>(std::clamp<double>(std::nearbyint(value), INT32_MIN, INT32_MAX));
}

FixedPointMultiplier::FixedPointMultiplier(double multiplier) {
  // From 2^31 up, every value but zero saturates alike.
  const double fraction = std::frexp(std::min(multiplier, 0x1p31), &shift_);
  q31_ = std::llround(fraction * 0x1p31);
  if (q31_ == int64_t{1} << 31) {
    q31_ /= 2;
    ++shift_;
  }
  if (shift_ < -31) {
    q31_ = 0;
    shift_ = 0;
  }
}

int32_t FixedPointMultiplier::apply(int32_t value) const {
  const int64_t shifted = saturate_to_s32(value * (int64_t{1} << std::max(shift_, 0)));
  const int64_t high = (shifted * q31_ + (int64_t{1} << 30)) >> 31;  // ties go up
  const int64_t divisor = int64_t{1} << std::max(-shift_, 0);
  const int64_t magnitude = (std::abs(high) + divisor / 2) / divisor;  // ties go away from zero
  return static_cast<int32_t>(high < 0 ? -magnitude : magnitude);
}

int32_t quantized_limit(const convlet_type& type, double limit) {
  const double steps = std::round(static_cast<float>(limit) / type.scale);
  return static_cast<int32_t>(
      std::clamp(type.zero_point + steps, test::lowest(type.dtype), test::highest(type.dtype)));
}

int32_t offset_and_clamp(int32_t scaled, const convlet_type& output, double min, double max) {
  return std::clamp(saturate_to_s32(int64_t{scaled} + output.zero_point),
                    quantized_limit(output, min), quantized_limit(output, max));
}

}  // namespace convlet::reference
