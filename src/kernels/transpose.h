// The kernels of TransposeKernels. Shuffles stay within blocks of 16 bytes, where they are cheap
// on every target; loads and stores move the blocks.
#pragma once

#include "isa/lanes.h"
#include "kernels/copy_contract.h"
#include "kernels/regrouping.h"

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
// that a stride which maps every row to one cache set does no harm.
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

// Calls `body(first)` for steps that cover `size`. The last overlaps the one before it, which costs
// less than a partial one.
template <size_t kStep, class Body>
CONVLET_INLINE void for_each_overlapping(size_t size, const Body& body) {
  const size_t last = size < kStep ? 0 : size - kStep;
  for (size_t next = 0; next < size; next += kStep) body(next < last ? next : last);
}

template <class T>
[[gnu::noinline]] void transpose_elements(const Rows& given, size_t first_row,
                                          size_t first_column) {
  const Rows block = given;  // a copy that no store can change
  for (size_t column = first_column; column < block.columns; ++column) {
    const std::byte* input = block.input + column * sizeof(T);
    std::byte* output = block.output + column * block.output_stride;
    for (size_t row = first_row; row < block.rows; ++row) {
      store(output + row * sizeof(T), load<T>(input + row * block.input_stride));
    }
  }
}

// How many of `count` lines of `length` elements can be accessed a block at a time. A line that is
// shorter than a block will do if the next ones follow it closely.
template <class T>
CONVLET_INLINE size_t lines_of_blocks(size_t count, size_t length, size_t stride) {
  if (length * sizeof(T) >= kBlockBytes) return count;
  if (stride != length * sizeof(T)) return 0;
  const size_t last_ones = (kBlockBytes - 1) / stride;
  return count > last_ones ? count - last_ones : 0;
}

// For few columns. Each vector gathers a block from each of kCount of the first `rows` rows.
template <class T, size_t kCount>
[[gnu::noinline]] void transpose_to_planes(const Rows& given, size_t rows) {
  constexpr size_t kSide = kBlockBytes / sizeof(T);
  using V = Vec<T, kSide * kCount>;
  const Rows block = given;
  for_each_overlapping<kSide * kCount>(rows, [&](size_t row) CONVLET_INLINE_LAMBDA {
    for_each_overlapping<kSide>(block.columns, [&](size_t column) CONVLET_INLINE_LAMBDA {
      const std::byte* input = block.input + row * block.input_stride + column * sizeof(T);
      std::byte* output = block.output + column * block.output_stride + row * sizeof(T);
      V lines[kSide];
      CONVLET_UNROLL
      for (V& line : lines) {
        line = as<V>(load_blocks<kCount>(input, kSide * block.input_stride));
        input = reloaded(input + block.input_stride);
      }
      transpose_square<true>(lines);
      CONVLET_UNROLL
      for (size_t i = 0; i < kSide; ++i, output += block.output_stride) {
        if (i == block.columns) break;
        store(output, lines[i]);
      }
    });
  });
  if (rows != block.rows) transpose_elements<T>(block, rows, 0);
}

// For few rows. The blocks are stored in order, so that each mends what the one before it spilled.
template <class T, size_t kCount>
[[gnu::noinline]] void transpose_to_pixels(const Rows& given, size_t columns) {
  constexpr size_t kSide = kBlockBytes / sizeof(T);
  using V = Vec<T, kSide * kCount>;
  const Rows block = given;
  for_each_overlapping<kSide * kCount>(columns, [&](size_t column) CONVLET_INLINE_LAMBDA {
    for_each_overlapping<kSide>(block.rows, [&](size_t row) CONVLET_INLINE_LAMBDA {
      const std::byte* input = block.input + row * block.input_stride + column * sizeof(T);
      std::byte* output = block.output + column * block.output_stride + row * sizeof(T);
      V lines[kSide];
      CONVLET_UNROLL
      for (size_t i = 0; i < kSide; ++i) {
        lines[i] = load<V>(input);
        input = reloaded(input + (i + 1 < block.rows ? block.input_stride : 0));
      }
      transpose_square<true>(lines);
      CONVLET_NO_UNROLL
      for (size_t b = 0; b < kCount; ++b) {
        CONVLET_UNROLL
        for (const V& line : lines) {
          store(output, load<Vec<uint8_t, kBlockBytes>>(reinterpret_cast<const std::byte*>(&line) +
                                                        b * kBlockBytes));
          output = reloaded(output + block.output_stride);
        }
      }
    });
  });
  if (columns != block.columns) transpose_elements<T>(block, 0, columns);
}

template <class T, size_t kCount>
CONVLET_INLINE bool transpose_if_long(const Rows& block, size_t rows, size_t columns) {
  constexpr size_t kLength = kCount * kBlockBytes / sizeof(T);
  if (rows >= kLength) return transpose_to_planes<T, kCount>(block, rows), true;
  if (columns >= kLength) return transpose_to_pixels<T, kCount>(block, columns), true;
  return false;
}

template <class T, class Bytes = U8>
void transpose_rows(const Rows& given) {
  if constexpr (ShufflesBytes<Bytes>) {
    if (regroup_if_narrow<T, 2, 3, 4>(given)) return;
  }
  constexpr size_t kTile = sizeof(U8) / sizeof(T);
  // Gathering blocks is faster for small elements, unless the rows share their cache sets.
  const bool suits_tiles =
      sizeof(T) == 4 || given.input_stride % 1024 == 0 || given.output_stride % 1024 == 0;
  if (kBlocks > 1 && suits_tiles && given.rows >= kTile && given.columns >= kTile) {
    const Rows block = given;  // a copy that no store can change
    for_each_overlapping<kTile>(block.columns, [&](size_t column) CONVLET_INLINE_LAMBDA {
      for_each_overlapping<kTile>(block.rows, [&](size_t row) CONVLET_INLINE_LAMBDA {
        transpose_tile<T>(
            block.input + row * block.input_stride + column * sizeof(T), block.input_stride,
            block.output + column * block.output_stride + row * sizeof(T), block.output_stride);
      });
    });
    return;
  }
  const size_t rows = lines_of_blocks<T>(given.rows, given.columns, given.input_stride);
  const size_t columns = lines_of_blocks<T>(given.columns, given.rows, given.output_stride);
  if (kIsCompact || (!transpose_if_long<T, kBlocks>(given, rows, columns) &&
                     !transpose_if_long<T, 1>(given, rows, columns))) {
    transpose_elements<T>(given, 0, 0);
  }
}

}  // namespace convlet::CONVLET_TARGET
