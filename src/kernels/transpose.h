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

// Transposes the square that each block of these few rows forms.
template <class T>
CONVLET_INLINE void transpose_squares(const std::byte* input, size_t stride, std::byte* output) {
  constexpr size_t kSide = kBlockBytes / sizeof(T);
  using V = Vec<T, kSide * kBlocks>;
  V rows[kSide];
  CONVLET_UNROLL
  for (size_t i = 0; i < kSide; ++i) rows[i] = load<V>(input + i * stride);
  if constexpr (kSide > 1) {
    CONVLET_UNROLL
    for (int round = 0; round < __builtin_ctz(kSide); ++round) {
      V next[kSide];
      CONVLET_UNROLL
      for (size_t i = 0; i < kSide / 2; ++i) {
        next[2 * i] = interleave<0>(rows[i], rows[i + kSide / 2]);
        next[2 * i + 1] = interleave<1>(rows[i], rows[i + kSide / 2]);
      }
      CONVLET_UNROLL
      for (size_t i = 0; i < kSide; ++i) rows[i] = next[i];
    }
  }
  CONVLET_UNROLL
  for (size_t i = 0; i < kSide; ++i) store(output + i * sizeof(V), rows[i]);
}

// At most a vector's lanes of rows and of columns. Both sides are accessed in whole vectors, so
// that a stride which maps every row to one cache set does no harm.
template <class T>
CONVLET_INLINE void transpose_tile(const Rows& tile) {
  constexpr size_t kSide = kBlockBytes / sizeof(T);
  constexpr size_t kGroupBytes = kSide * sizeof(U8);
  alignas(U8) std::byte squares[kBlocks * kGroupBytes];
  for (size_t group = 0; group < kBlocks; ++group) {
    const size_t first = group * kSide;
    std::byte* staged = squares + group * kGroupBytes;
    if (group != 0 && first >= tile.rows) break;
    const std::byte* input = tile.input + first * tile.input_stride;
    size_t stride = tile.input_stride;
    if (tile.columns < kSide * kBlocks || tile.rows - first < kSide) [[unlikely]] {
      for (size_t i = 0; i < kSide; ++i) {
        U8 row{};
        if (first + i < tile.rows)
          row = load_step<U8>(input + i * stride, tile.columns * sizeof(T));
        store(staged + i * sizeof(U8), row);
      }
      input = staged;
      stride = sizeof(U8);
    }
    transpose_squares<T>(input, stride, staged);
  }
  const auto write = [&](auto store_row) {
    for (size_t column = 0; column < tile.columns; ++column) {
      const size_t offset = column % kSide * sizeof(U8) + column / kSide * kBlockBytes;
      store_row(tile.output + column * tile.output_stride,
                load_blocks(squares + offset, kGroupBytes));
    }
  };
  if (tile.rows == kSide * kBlocks) {
    write([](std::byte* row, U8 value) { store(row, value); });
  } else {
    write([&](std::byte* row, U8 value) { store_step(row, value, tile.rows * sizeof(T)); });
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
  for (size_t next_column = 0; next_column < block.columns; next_column += kTile) {
    // The last tiles overlap the ones before them, which costs less than partial ones.
    const size_t column =
        block.columns - next_column < kTile ? block.columns - columns : next_column;
    for (size_t next_row = 0; next_row < block.rows; next_row += kTile) {
      const size_t row = block.rows - next_row < kTile ? block.rows - rows : next_row;
      transpose_tile<T>({block.input + row * block.input_stride + column * sizeof(T),
                         block.input_stride,
                         block.output + column * block.output_stride + row * sizeof(T),
                         block.output_stride, rows, columns});
    }
  }
}

}  // namespace convlet::CONVLET_TARGET
