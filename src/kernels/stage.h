// The staging microkernels.
#pragma once

#include "isa/vector.h"
#include "kernels/convolution_contract.h"

namespace convlet::CONVLET_TARGET {

// `staged(source)` makes a vector from kCount elements, and `staged(source, count)` from fewer.
template <class Source, size_t kCount, class Staged>
CONVLET_INLINE void stage_with(const StageCall& given, const Staged& staged) {
  const StageCall call = given;  // stores could alias the caller's
  using V = decltype(staged(static_cast<const Source*>(nullptr)));
  constexpr size_t kStagedBytes = sizeof(V) / kCount;
  for (size_t row = 0; row < call.rows; ++row) {
    const std::byte* source = call.source + row * call.source_row_stride;
    std::byte* destination = call.destination + row * call.destination_row_stride;
    for (size_t pixel = 0; pixel < call.pixels; ++pixel) {
      const auto* first =
          reinterpret_cast<const Source*>(source + pixel * call.source_pixel_stride);
      std::byte* target = destination + pixel * call.destination_pixel_stride;
      if (call.elements < kCount) {
        store_first(target, staged(first, call.elements), call.elements * kLanesOf<V> / kCount);
        continue;
      }
      size_t i = 0;
      for (; i + 4 * kCount <= call.elements; i += 4 * kCount) {
        CONVLET_UNROLL
        for (size_t j = 0; j < 4 * kCount; j += kCount)
          store(target + (i + j) * kStagedBytes, staged(first + i + j));
      }
      for (const size_t last = call.elements - kCount; i < call.elements; i += kCount) {
        const size_t at = i < last ? i : last;
        store(target + at * kStagedBytes, staged(first + at));
      }
    }
  }
}

// To the lanes of V, less the zero point. Between qu8 and qs8 that is a wrapping 128.
template <class V, class Source>
[[gnu::flatten]] void stage(const StageCall& call) {
  const V zero_point = splat<V>(static_cast<Lane<V>>(call.zero_point));
  stage_with<Source, kLanesOf<V>>(call, [&](const Source* source, auto... count) {
    const V value = load_as<V>(source, count...);
    if constexpr (std::is_same_v<V, F32>) {
      return value;
    } else {
      return value - zero_point;
    }
  });
}

template <class Source>
[[gnu::flatten]] void stage_pairs(const StageCall& call) {
  using Bytes = Vec<uint8_t, kLanes>;
  const I16 zero_point = splat<I16>(static_cast<int16_t>(call.zero_point));
  const size_t partner = call.partner_offset;
  const auto pairs = [&](const uint8_t* source, auto... count) {
    const auto bytes =
        interleave(load_as<Bytes>(source, count...), load_as<Bytes>(source + partner, count...));
    return convert<I16>(as<Vec<Source, 2 * kLanes>>(bytes)) - zero_point;
  };
  if (call.pair_mask == UINT32_MAX) return stage_with<uint8_t, kLanes>(call, pairs);
  const I16 mask = as<I16>(splat<U32>(call.pair_mask));
  stage_with<uint8_t, kLanes>(
      call, [&](const uint8_t* source, auto... count) { return pairs(source, count...) & mask; });
}

}  // namespace convlet::CONVLET_TARGET
