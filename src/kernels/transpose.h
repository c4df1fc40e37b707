// The kernels of TransposeKernels. Shuffles stay within blocks of 16 bytes, where they are cheap
// on every target; loads and stores move the blocks.
#pragma once

#include "isa/lanes.h"
#include "kernels/copy_contract.h"
#include "kernels/regrouping.h"
#include "kernels/row.h"

namespace convlet::CONVLET_TARGET {

inline constexpr size_t kBlockBytes = sizeof(U8) < 16 ? sizeof(U8) : 16;
inline constexpr size_t kBlocks = sizeof(U8) / kBlockBytes;

template <size_t kCount = kBlocks>
CONVLET_INLINE auto load_blocks(const std::byte* source, size_t stride) {
  if constexpr (kCount == 1) {
    return load<Vec<uint8_t, kBlockBytes>>(source);
  } else {
    return join(load_blocks<kCount / 2>(source, stride),
                load_blocks<kCount / 2>(source + kCount / 2 * stride, stride));
  }
}

template <class Bytes>
CONVLET_INLINE void store_blocks(std::byte* destination, size_t stride, Bytes value) {
  if constexpr (sizeof(Bytes) == kBlockBytes) {
    store(destination, value);
  } else {
    store_blocks(destination, stride, part<2, 0>(value));
    store_blocks(destination + sizeof(Bytes) / kBlockBytes / 2 * stride, stride, part<2, 1>(value));
  }
}

// The even or the odd blocks of two vectors.
template <size_t kSide, size_t kOdd>
constexpr size_t alternate_blocks(size_t lane) {
  return (lane / kSide * 2 + kOdd) * kSide + lane % kSide;
}

// Transposes the squares that the elements within each block of these vectors form, or else the
// square that their blocks form.
template <bool kWithinBlocks, class V, size_t kCount>
CONVLET_INLINE void transpose_square(V (&rows)[kCount]) {
  constexpr size_t kSide = kBlockBytes / sizeof(Lane<V>);
  if constexpr (kCount > 1) {
    CONVLET_UNROLL
    for (int round = 0; round < __builtin_ctz(kCount); ++round) {
      V next[kCount];
      CONVLET_UNROLL
      for (size_t i = 0; i < kCount / 2; ++i) {
        if constexpr (kWithinBlocks) {
          next[2 * i] = interleave<0>(rows[i], rows[i + kCount / 2]);
          next[2 * i + 1] = interleave<1>(rows[i], rows[i + kCount / 2]);
        } else {
          next[i] = shuffle<kLanesOf<V>, alternate_blocks<kSide, 0>>(rows[2 * i], rows[2 * i + 1]);
          next[i + kCount / 2] =
              shuffle<kLanesOf<V>, alternate_blocks<kSide, 1>>(rows[2 * i], rows[2 * i + 1]);
        }
      }
      CONVLET_UNROLL
      for (size_t i = 0; i < kCount; ++i) rows[i] = next[i];
    }
  }
}

// A tile has a vector's lanes of rows and of columns. Both sides are accessed in whole vectors, so
// that a stride which maps every row to one cache set does no harm. The output may be the input.
template <class T>
CONVLET_INLINE void transpose_tile(const std::byte* input, size_t input_stride, std::byte* output,
                                   size_t output_stride) {
  constexpr size_t kSide = kBlockBytes / sizeof(T);
  using V = Vec<T, kSide * kBlocks>;
  // Tiles walk more rows at once than a hardware prefetcher follows.
  constexpr size_t kAhead = sizeof(T) == 4 ? 128 : 64;
  V squares[kBlocks][kSide];
  const auto read = [&](size_t group) CONVLET_INLINE_LAMBDA {
    V rows[kSide];
    CONVLET_UNROLL
    for (size_t i = 0; i < kSide; ++i, input += input_stride) {
      rows[i] = load<V>(input);
      __builtin_prefetch(input + kAhead, 0, 2);
    }
    transpose_square<true>(rows);
    CONVLET_UNROLL
    for (size_t i = 0; i < kSide; ++i) squares[group][i] = rows[i];
  };
  const auto write = [&](size_t i) CONVLET_INLINE_LAMBDA {
    V rows[kBlocks];
    CONVLET_UNROLL
    for (size_t block = 0; block < kBlocks; ++block) rows[block] = squares[block][i];
    transpose_square<false>(rows);
    CONVLET_UNROLL
    for (size_t block = 0; block < kBlocks; ++block) {
      store(output + (block * kSide + i) * output_stride, rows[block]);
    }
  };
  if constexpr (kSide * kBlocks <= kRegisters / 2) {
    CONVLET_UNROLL
    for (size_t group = 0; group < kBlocks; ++group) read(group);
    CONVLET_UNROLL
    for (size_t i = 0; i < kSide; ++i) write(i);
  } else {
    CONVLET_NO_UNROLL
    for (size_t group = 0; group < kBlocks; ++group) read(group);
    CONVLET_NO_UNROLL
    for (size_t i = 0; i < kSide; ++i) write(i);
  }
}

// Between a few planes of at least a vector's `bytes` and dense pixels, as in an image: a tile
// would be mostly empty.
template <Direction kDirection, size_t kChannels, class Bytes = U8>
[[gnu::noinline]] void regroup(const Rows& given, size_t bytes,
                               const RegroupingIndices<kChannels>& table) {
  const Rows block = given;  // a copy that no store can change
  Bytes indices[kChannels * kChannels];
  for (size_t i = 0; i < kChannels * kChannels; ++i) {
    indices[i] = load_blocks(
        reinterpret_cast<const std::byte*>(table.indices[i / kChannels][i % kChannels]), 0);
  }
  for (size_t next = 0; next < bytes; next += sizeof(Bytes)) {
    const size_t first = bytes - next < sizeof(Bytes) ? bytes - sizeof(Bytes) : next;
    Bytes inputs[kChannels];
    CONVLET_UNROLL
    for (size_t c = 0; c < kChannels; ++c) {
      inputs[c] = kDirection == Direction::kToPixels
                      ? load<Bytes>(block.input + c * block.input_stride + first)
                      : load_blocks(block.input + first * kChannels + c * 16, kChannels * 16);
    }
    CONVLET_UNROLL
    for (size_t c = 0; c < kChannels; ++c) {
      Bytes output{};
      CONVLET_UNROLL
      for (size_t from = 0; from < kChannels; ++from) {
        output |= shuffle_bytes(inputs[from], indices[c * kChannels + from]);
      }
      if constexpr (kDirection == Direction::kToPixels) {
        store_blocks(block.output + first * kChannels + c * 16, kChannels * 16, output);
      } else {
        store(block.output + c * block.output_stride + first, output);
      }
    }
  }
}

template <class T, Direction kDirection, size_t kChannels>
CONVLET_INLINE bool try_to_regroup(const Rows& block) {
  constexpr bool kToPixels = kDirection == Direction::kToPixels;
  const size_t plane_bytes = (kToPixels ? block.columns : block.rows) * sizeof(T);
  if ((kToPixels ? block.rows : block.columns) != kChannels || plane_bytes < sizeof(U8) ||
      (kToPixels ? block.output_stride : block.input_stride) != kChannels * sizeof(T)) {
    return false;
  }
  regroup<kDirection>(block, plane_bytes, kRegroupingIndices<sizeof(T), kDirection, kChannels>);
  return true;
}

template <class T, size_t... kChannels>
CONVLET_INLINE bool regroup_if_narrow(const Rows& block) {
  return ((try_to_regroup<T, Direction::kToPixels, kChannels>(block) ||
           try_to_regroup<T, Direction::kToPlanes, kChannels>(block)) ||
          ...);
}

template <class T, class Bytes = U8>
void transpose_rows(const Rows& given) {
  if constexpr (ShufflesBytes<Bytes>) {
    if (regroup_if_narrow<T, 2, 3, 4>(given)) return;
  }
  constexpr size_t kTile = sizeof(U8) / sizeof(T);
  const Rows block = given;  // a copy that no store can change
  const size_t rows = block.rows < kTile ? block.rows : kTile;
  const size_t columns = block.columns < kTile ? block.columns : kTile;
  // A matrix that is narrower than a tile passes through this one.
  const bool is_whole = rows == kTile && columns == kTile;
  U8 staged[kTile];
  auto* staging = reinterpret_cast<std::byte*>(staged);
  for (size_t i = rows; i < kTile; ++i) staged[i] = U8{};
  for (size_t next_column = 0; next_column < block.columns; next_column += kTile) {
    // The last tiles overlap the ones before them, which costs less than partial ones.
    const size_t column =
        block.columns - next_column < kTile ? block.columns - columns : next_column;
    for (size_t next_row = 0; next_row < block.rows; next_row += kTile) {
      const size_t row = block.rows - next_row < kTile ? block.rows - rows : next_row;
      const std::byte* input = block.input + row * block.input_stride + column * sizeof(T);
      std::byte* output = block.output + column * block.output_stride + row * sizeof(T);
      for (size_t i = 0; !is_whole && i < rows; ++i) {
        const std::byte* source = input + i * block.input_stride;
        staged[i] =
            columns == kTile ? load<U8>(source) : load_step<U8>(source, columns * sizeof(T));
      }
      transpose_tile<T>(is_whole ? input : staging, is_whole ? block.input_stride : sizeof(U8),
                        is_whole ? output : staging, is_whole ? block.output_stride : sizeof(U8));
      for (size_t i = 0; !is_whole && i < columns; ++i) {
        std::byte* destination = output + i * block.output_stride;
        rows == kTile ? store(destination, staged[i])
                      : store_step(destination, staged[i], rows * sizeof(T));
      }
    }
  }
}

}  // namespace convlet::CONVLET_TARGET
