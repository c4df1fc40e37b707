// The kernels of PoolingKernels. A reduction says how a vector of channels is loaded, combined and
// stored; pool_run walks the windows.
#pragma once

#include "convlet.h"
#include "kernels/pooling_contract.h"
#include "kernels/row.h"

namespace convlet::CONVLET_TARGET {

inline constexpr size_t kTapsAhead = 16;

CONVLET_INLINE void prefetch_tap(const std::byte* tap, size_t bytes) {
  CONVLET_UNROLL
  for (size_t i = 0; i < bytes; i += 64) __builtin_prefetch(tap + i);
}

// Combines the taps of each row first: the rows' chains of operations then overlap, and a large
// float sum loses less.
template <size_t kVectors, class V, class Load, class Combine>
CONVLET_INLINE void reduce_taps(V (&total)[kVectors], const std::byte* row, size_t rows,
                                size_t columns, size_t prefetched_bytes, const PoolingRun& run,
                                Load load_vector, Combine combine) {
  for (; rows != 0; --rows, row += run.tap_row_stride) {
    V partial[kVectors];
    CONVLET_UNROLL
    for (size_t v = 0; v < kVectors; ++v) partial[v] = load_vector(row, v);
    const std::byte* tap = row;
    for (size_t left = columns - 1; left != 0; --left) {
      tap += run.tap_column_stride;
      // A global window is walked once for each block of channels, in long strides.
      if (prefetched_bytes != 0 && left > kTapsAhead)
        prefetch_tap(tap + kTapsAhead * run.tap_column_stride, prefetched_bytes);
      CONVLET_UNROLL
      for (size_t v = 0; v < kVectors; ++v) partial[v] = combine(partial[v], load_vector(tap, v));
    }
    CONVLET_UNROLL
    for (size_t v = 0; v < kVectors; ++v) total[v] = combine(total[v], partial[v]);
  }
}

template <class T, convlet_pooling_kind kKind>
struct FloatReduction {
  static constexpr size_t kElementBytes = sizeof(T);
  static constexpr size_t kChannels = kLanes;
  // Narrow targets convert halves in software, which is too long to unroll.
  static constexpr size_t kMostVectors = std::is_same_v<T, Half> && kLanes < 8 ? 1 : 4;

  CONVLET_INLINE explicit FloatReduction(const PoolingParameters& parameters)
      : min(splat<F32>(parameters.min)), max(splat<F32>(parameters.max)) {}

  template <size_t kVectors, class... Count>
  CONVLET_INLINE void pool(const PoolingRun& run, const std::byte* input, std::byte* output,
                           Count... count) const {
    constexpr bool kIsMax = kKind == CONVLET_POOLING_MAX;
    // Halves have the shortest blocks. For the other types the test costs more than it gains.
    constexpr size_t kPrefetchedBytes =
        sizeof(T) == 2 && kVectors > 1 ? kVectors * kLanes * sizeof(T) : 0;
    F32 total[kVectors];
    CONVLET_UNROLL
    for (F32& value : total) value = splat<F32>(kIsMax ? -__builtin_inff() : -0.0F);
    reduce_taps(
        total, input, run.tap_rows, run.tap_columns, kPrefetchedBytes, run,
        [&](const std::byte* tap, size_t v) {
          return load_floats(reinterpret_cast<const T*>(tap) + v * kLanes, count...);
        },
        [](F32 a, F32 b) { return kIsMax ? maximum(a, b) : a + b; });
    CONVLET_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      store_floats(reinterpret_cast<T*>(output) + v * kLanes,
                   clamp(kIsMax ? total[v] : total[v] / run.normalizer, min, max), count...);
    }
  }

  F32 min;
  F32 max;
};

struct ByteMaximum {
  static constexpr size_t kElementBytes = 1;
  static constexpr size_t kChannels = sizeof(U8);
  static constexpr size_t kMostVectors = kLanes == 1 ? 1 : kLanes == 16 ? 2 : 4;

  CONVLET_INLINE explicit ByteMaximum(const PoolingParameters& parameters)
      : flip(splat<U8>(parameters.input_flip)),
        min(splat<U8>(static_cast<uint8_t>(parameters.min))),
        max(splat<U8>(static_cast<uint8_t>(parameters.max))) {}

  template <size_t kVectors, class... Count>
  CONVLET_INLINE void pool(const PoolingRun& run, const std::byte* input, std::byte* output,
                           Count... count) const {
    U8 total[kVectors];
    CONVLET_UNROLL
    for (U8& value : total) value = min;
    reduce_taps(
        total, input, run.tap_rows, run.tap_columns, 0, run,
        [&](const std::byte* tap, size_t v) {
          return load_step<U8>(tap + v * kChannels, count...) ^ flip;
        },
        [](U8 a, U8 b) { return maximum(a, b); });
    CONVLET_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      store_step(output + v * kChannels, at_most(total[v], max) ^ flip, count...);
    }
  }

  U8 flip;
  U8 min;
  U8 max;
};

// No byte leaves its 32-bit lane, so that widening and narrowing need no shuffle.
struct ByteAverage {
  static constexpr size_t kElementBytes = 1;
  static constexpr size_t kChannels = sizeof(U8);
  static constexpr size_t kMostVectors = kLanes == 16 ? 4 : kLanes == 8 ? 2 : 1;
  static constexpr size_t kMostTaps = 256;  // whose sum fits 16 bits

  struct Sums {
    U16 pairs;  // of whole words, which wraps: the even bytes' sum plus 256 times the odd bytes'
    U16 odd;
  };

  CONVLET_INLINE explicit ByteAverage(const PoolingParameters& parameters)
      : input_flip(splat<U8>(parameters.input_flip)),
        output_flip(splat<U8>(parameters.output_flip)),
        min(splat<F32>(parameters.min - static_cast<float>(parameters.output_zero_point))),
        max(splat<F32>(parameters.max - static_cast<float>(parameters.output_zero_point))),
        output_zero_point(splat<I32>(parameters.output_zero_point)),
        input_zero_point(parameters.input_zero_point) {}

  template <size_t kVectors, class... Count>
  CONVLET_INLINE void pool(const PoolingRun& run, const std::byte* input, std::byte* output,
                           Count... count) const {
    F32 totals[kVectors][4] = {};  // for each byte of a lane
    const std::byte* tap = input;
    size_t rows_left = run.tap_rows;
    size_t columns_left = run.tap_columns;
    do {
      Sums sums[kVectors] = {};
      size_t taps = 0;
      while (rows_left != 0 && taps != kMostTaps) {
        const size_t columns = columns_left < kMostTaps - taps ? columns_left : kMostTaps - taps;
        for (size_t i = 0; i < columns; ++i, tap += run.tap_column_stride) {
          CONVLET_UNROLL
          for (size_t v = 0; v < kVectors; ++v) {
            const U16 words = as<U16>(load_step<U8>(tap + v * kChannels, count...) ^ input_flip);
            sums[v].pairs += words;
            sums[v].odd += words >> 8;
          }
        }
        taps += columns;
        columns_left -= columns;
        if (columns_left == 0) {
          --rows_left;
          columns_left = run.tap_columns;
          tap = input += run.tap_row_stride;
        }
      }
      CONVLET_UNROLL
      for (size_t v = 0; v < kVectors; ++v) add_to(totals[v], sums[v], taps);
    } while (rows_left != 0);
    CONVLET_UNROLL
    for (size_t v = 0; v < kVectors; ++v)
      store_step(output + v * kChannels, average(totals[v], run.normalizer), count...);
  }

  CONVLET_INLINE void add_to(F32 (&totals)[4], Sums sums, size_t taps) const {
    const U32 even = as<U32>(sums.pairs - (sums.odd << 8));
    const U32 odd = as<U32>(sums.odd);
    const U32 parts[4] = {even & 0xFFFF, odd & 0xFFFF, even >> 16, odd >> 16};
    const auto zero = static_cast<int32_t>(taps) * input_zero_point;
    CONVLET_UNROLL
    for (size_t b = 0; b < 4; ++b) totals[b] += convert<F32>(as<I32>(parts[b]) - zero);
  }

  CONVLET_INLINE U8 average(const F32 (&totals)[4], float normalizer) const {
    U32 lanes{};
    CONVLET_UNROLL
    for (size_t b = 0; b < 4; ++b) {
      const I32 steps = round_to_int(clamp(totals[b] * normalizer, min, max));
      lanes |= as<U32>(steps + output_zero_point) << (8 * b);
    }
    return as<U8>(lanes) ^ output_flip;
  }

  U8 input_flip;
  U8 output_flip;
  F32 min;
  F32 max;
  I32 output_zero_point;
  int32_t input_zero_point;
};

// The taps' loads jump about too much for a hardware prefetcher.
CONVLET_INLINE void prefetch_windows(const PoolingRun& run, const std::byte* window) {
  constexpr size_t kAhead = 2048;
  for (size_t row = run.tap_rows - run.prefetched_rows; row < run.tap_rows; ++row) {
    for (size_t i = 0; i < run.window_stride; i += 64)
      __builtin_prefetch(window + row * run.tap_row_stride + kAhead + i);
  }
}

template <class Reduction>
void pool_run(const PoolingRun& given, const PoolingParameters& parameters) {
  constexpr size_t kVectorBytes = Reduction::kChannels * Reduction::kElementBytes;
  constexpr size_t kBlockBytes = Reduction::kMostVectors * kVectorBytes;
  const PoolingRun run = given;  // a copy that no store can change
  const Reduction reduction(parameters);
  const size_t bytes = run.channels * Reduction::kElementBytes;
  for (size_t pixel = 0; pixel < run.pixels; ++pixel) {
    const std::byte* input = run.input + pixel * run.window_stride;
    std::byte* output = run.output + pixel * run.output_stride;
    prefetch_windows(run, input);
    if (Reduction::kChannels > 1 && bytes < kVectorBytes) {
      reduction.template pool<1>(run, input, output, run.channels);
      continue;
    }
    size_t done = 0;
    if constexpr (Reduction::kMostVectors > 1) {
      for (; bytes - done >= kBlockBytes; done += kBlockBytes) {
        reduction.template pool<Reduction::kMostVectors>(run, input + done, output + done);
      }
    }
    for (; done < bytes; done += kVectorBytes) {
      // The last vector overlaps the one before it, which costs less than a partial one.
      const size_t first = bytes - done < kVectorBytes ? bytes - kVectorBytes : done;
      reduction.template pool<1>(run, input + first, output + first);
    }
  }
}

}  // namespace convlet::CONVLET_TARGET
