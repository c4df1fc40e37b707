// The documented rounding of quantized results, written for clarity and apart from the library's.
#pragma once

#include <convlet.h>

#include <cstdint>

namespace convlet::reference {

int32_t saturate_to_s32(int64_t value);

// A multiplier of FLOAT rounding: held within 2^-64 and 2^64, and rounded to float.
float float_multiplier(double multiplier);

// Half to even, saturated to 32 bits.
int32_t round_to_even(float value);

// A multiplier of FIXED_POINT rounding, which stands for q31 * 2^(shift - 31).
class FixedPointMultiplier {
 public:
  explicit FixedPointMultiplier(double multiplier);
  int32_t apply(int32_t value) const;

 private:
  int64_t q31_ = 0;
  int shift_ = 0;
};

// The stored value of a quantized type at which a clamp to the real `limit` lies.
int32_t quantized_limit(const convlet_type& type, double limit);

// The last step of either rounding: adds the zero point and clamps to the real limits.
int32_t offset_and_clamp(int32_t scaled, const convlet_type& output, double min, double max);

}  // namespace convlet::reference
