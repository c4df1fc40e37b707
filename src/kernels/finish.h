// The microkernels that add the bias to a tile of sums, then scale, clamp and store it.
#pragma once

#include "isa/vector.h"
#include "kernels/convolution_contract.h"
#include "kernels/fixed_point.h"

namespace convlet::CONVLET_TARGET {

template <class V>
CONVLET_INLINE V load_channels(const void* array, size_t channel) {
  return load<V>(static_cast<const Lane<V>*>(array) + channel);
}

// Outputs that keep one lane for each sum: f32, f16 and s32.
template <class Output>
void finish_wide(const FinishCall& given, const FinishParameters& parameters) {
  constexpr bool kIsFloat = !std::is_same_v<Output, int32_t>;
  using Sums = std::conditional_t<kIsFloat, F32, U32>;
  using Values = std::conditional_t<kIsFloat, F32, I32>;
  const FinishCall call = given;  // stores could alias the caller's
  const auto limit = [](float real, int32_t stored) {
    return kIsFloat ? as<Values>(splat<F32>(real)) : as<Values>(splat<I32>(stored));
  };
  const Values min = limit(parameters.float_min, parameters.min);
  const Values max = limit(parameters.float_max, parameters.max);
  const void* const bias = parameters.bias;
  const size_t whole = call.channels / kLanes * kLanes;
  for (size_t row = 0; row < call.rows; ++row) {
    const auto result = [&](size_t c) {
      const Sums sums = load_channels<Sums>(call.sums + row * call.sums_stride, c) +
                        load_channels<Sums>(bias, call.first_channel + c);
      const Values clamped = at_most(at_least(as<Values>(sums), min), max);
      if constexpr (std::is_same_v<Output, Half>) {
        return floats_to_halves(clamped);
      } else {
        return clamped;
      }
    };
    auto* output = reinterpret_cast<Output*>(call.output + call.output_offsets[row]);
    _Pragma("GCC unroll 2") for (size_t c = 0; c < whole; c += kLanes) store(output + c, result(c));
    if (whole < call.channels) store_first(output + whole, result(whole), call.channels - whole);
  }
}

// Each scales one vector of channels. A result may saturate, but only far outside a byte.
struct FloatScaler {
  CONVLET_INLINE FloatScaler(const FinishParameters& parameters, size_t channel)
      : multiplier(load_channels<F32>(parameters.multipliers, channel)) {}

  CONVLET_INLINE I32 operator()(I32 sums) const {
    return round_to_int(at_most(convert<F32>(sums) * multiplier, splat<F32>(256)));
  }

  F32 multiplier;
};

template <bool kShiftsLeft>
struct FixedPointScaler {
  CONVLET_INLINE FixedPointScaler(const FinishParameters& parameters, size_t channel)
      : multiplier(load_channels<I32>(parameters.multipliers, channel)),
        left_shift(kShiftsLeft ? load_channels<I32>(parameters.left_shifts, channel) : I32{}),
        right_shift(load_channels<I32>(parameters.right_shifts, channel)) {}

  CONVLET_INLINE I32 operator()(I32 sums) const {
    if constexpr (kShiftsLeft) sums = saturating_shift_left(sums, left_shift);
    return rounding_shift_right(doubling_high_multiply(sums, multiplier), right_shift);
  }

  I32 multiplier;
  I32 left_shift;
  I32 right_shift;
};

// Four vectors of sums pack into one of bytes: four of one row while the channels last, then one
// from each of four rows.
template <class Scaler>
void finish_bytes(const FinishCall& given, const FinishParameters& parameters) {
  const FinishCall call = given;
  const I16 zero_point = splat<I16>(static_cast<int16_t>(parameters.zero_point));
  const I8 min = splat<I8>(static_cast<int8_t>(parameters.min));
  const I8 max = splat<I8>(static_cast<int8_t>(parameters.max));
  const I8 flip = splat<I8>(static_cast<int8_t>(parameters.flip));
  const auto pack = [&](I32 a, I32 b, I32 c, I32 d) {
    return at_most(at_least(pack_bytes(a, b, c, d, zero_point), min), max) ^ flip;
  };
  // The function from a row to its scaled sums, for the vector of channels at `c`.
  const auto column = [&](size_t c) {
    return [sums = call.sums + c * kSumBytes, stride = call.sums_stride,
            bias = load_channels<U32>(parameters.bias, call.first_channel + c),
            scale = Scaler(parameters, call.first_channel + c)](size_t row) {
      return scale(as<I32>(load<U32>(sums + row * stride) + bias));
    };
  };

  size_t c = 0;
  for (; c + 4 * kLanes <= call.channels; c += 4 * kLanes) {
    const decltype(column(0)) columns[] = {column(c), column(c + kLanes), column(c + 2 * kLanes),
                                           column(c + 3 * kLanes)};
    for (size_t row = 0; row < call.rows; ++row) {
      store(call.output + call.output_offsets[row] + c,
            pack(columns[0](row), columns[1](row), columns[2](row), columns[3](row)));
    }
  }
  for (; c < call.channels; c += kLanes) {
    const auto scaled = column(c);
    const size_t count = call.channels - c;
    const auto put = [&](size_t row, Vec<int8_t, kLanes> bytes) __attribute__((always_inline)) {
      std::byte* output = call.output + call.output_offsets[row] + c;
      count >= kLanes ? store(output, bytes) : store_first(output, bytes, count);
    };
    size_t row = 0;
    for (; row + 4 <= call.rows; row += 4) {
      const I8 bytes = pack(scaled(row), scaled(row + 1), scaled(row + 2), scaled(row + 3));
      put(row, part<4, 0>(bytes));
      put(row + 1, part<4, 1>(bytes));
      put(row + 2, part<4, 2>(bytes));
      put(row + 3, part<4, 3>(bytes));
    }
    for (; row < call.rows; ++row) {
      const I32 values = scaled(row);
      put(row, part<4, 0>(pack(values, values, values, values)));
    }
  }
}

inline void finish_fixed_point(const FinishCall& call, const FinishParameters& parameters) {
  if (parameters.left_shifts != nullptr) {
    finish_bytes<FixedPointScaler<true>>(call, parameters);
  } else {
    finish_bytes<FixedPointScaler<false>>(call, parameters);
  }
}

}  // namespace convlet::CONVLET_TARGET
