// The GEMM microkernel, which serves pointwise, general and transformed convolutions.
#pragma once

#include "base/sizes.h"
#include "kernels/convolution_contract.h"
#include "kernels/finish.h"
#include "kernels/gemm_steps.h"

namespace convlet::CONVLET_TARGET {

// A vector of weights, for the columns from `column` on.
template <class P, class Stored>
CONVLET_INLINE typename P::Weights load_weights(const std::byte* stored, const GemmCall& call,
                                                size_t column) {
  const auto* first = reinterpret_cast<const Stored*>(stored);
  if constexpr (P::kIsFloat && std::is_same_v<Stored, int8_t>) {
    return convert<F32>(load_as<I32>(first) - load<I32>(call.weight_zero_points + column)) *
           load<F32>(call.weight_scales + column);
  } else {
    return load_as<typename P::Weights>(first);
  }
}

template <class P, class Stored>
void expand_panel(const GemmCall& call, std::byte* panel) {
  const GemmCall local = call;
  const std::byte* stored = call.weights;
  for (size_t step = local.panel_steps; step != 0; --step) {
    for (size_t column = 0; column < local.columns; column += kLanes) {
      store(panel, load_weights<P, Stored>(stored, local, column));
      stored += kLanes * P::kDepth * sizeof(Stored);
      panel += sizeof(typename P::Weights);
    }
  }
}

// How far a call has come. The tables start at the next tile's first row.
struct GemmCursor {
  const size_t* input_offsets;
  const size_t* output_offsets;
  const int32_t* row_sums;
  const std::byte* upcoming;
  size_t prefetch_step;
};

// Stores the last piece of each row, of which only `bytes` bytes may belong to the output.
// `pieces(put)` calls put(row, piece) for each.
template <size_t kRows, size_t kPieceBytes, class Pieces>
CONVLET_INLINE void write_row_ends(std::byte* output, const size_t* offsets, size_t bytes,
                                   const Pieces& pieces) {
  U8 ends[kRows];
  const bool is_whole = bytes == kPieceBytes;
  pieces([&](size_t r, auto piece) CONVLET_INLINE_LAMBDA {
    store(is_whole ? static_cast<void*>(output + offsets[r]) : &ends[r], piece);
  });
  if (!is_whole)
    scatter_short_rows(reinterpret_cast<const std::byte*>(ends), sizeof(U8), kRows, bytes, output,
                       offsets);
}

// The sums of kRows rows and kPanels adjacent panels of kPanelVectors vectors.
template <class P, size_t kRows, size_t kPanelVectors, size_t kPanels = 1,
          class Stored = typename P::Weight>
struct GemmTile {
  using Sums = typename P::Sums;
  using Steps = StepsOf<P>;
  static constexpr size_t kSteps = Steps::kSteps;
  // A spare row repeats the last one, and is not written.
  static constexpr size_t kHeldRows = kRows + kRows % Steps::kRowMultiple;
  static constexpr size_t kVectors = kPanels * kPanelVectors;
  static constexpr size_t kVectorBytes = kLanes * P::kDepth * sizeof(Stored);
  static constexpr size_t kStepBytes = kPanelVectors * kVectorBytes;
  static constexpr size_t kOperandBytes = sizeof(typename P::Operand);

  Sums sums[kHeldRows][kVectors];

  CONVLET_INLINE void start(const GemmCall& call, const int32_t*& row_sums) {
    CONVLET_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      Sums initial{};
      if (call.initial != nullptr)
        initial = load<Sums>(static_cast<const std::byte*>(call.initial) + v * sizeof(Sums));
      CONVLET_UNROLL
      for (size_t r = 0; r < kHeldRows; ++r) sums[r][v] = initial;
    }
    if constexpr (sizeof(typename P::Input) == 1) {
      if (row_sums == nullptr) [[likely]]
        return;
      CONVLET_UNROLL
      for (size_t r = 0; r < kRows; ++r) {
        const U32 row_sum = splat<U32>(row_sums[r * kLanes]);
        CONVLET_UNROLL
        for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] -= row_sum * load<U32>(call.weight_zero_points + v * kLanes);
        }
      }
      row_sums += kRows * kLanes;
    }
  }

  template <size_t kCount>
  CONVLET_INLINE void add(const GemmCall& call, const std::byte* const* inputs, size_t offset,
                          const std::byte* weights, size_t panel_bytes) {
    const auto operand = [&](size_t step, size_t v, size_t part) CONVLET_INLINE_LAMBDA {
      return load_weights<P, Stored>(weights + step * kStepBytes + v / kPanelVectors * panel_bytes +
                                         v % kPanelVectors * kVectorBytes + part * sizeof(Sums),
                                     call, v * kLanes);
    };
    Steps::template add<kCount>(sums, inputs, offset, operand);
  }

  CONVLET_INLINE void write(const GemmCall& call, const size_t* offsets) {
    clamp_sums(sums, call.clamp);
    std::byte* const output = call.output;
    // Integer sums go to scratch, which has room for whole vectors.
    constexpr size_t kWhole = kVectors - (P::kIsFloat ? 1 : 0);
    const size_t last_bytes = (call.columns - kWhole * kLanes) * kSumBytes;
    const auto rows = [&](const auto& put) CONVLET_INLINE_LAMBDA {
      CONVLET_UNROLL
      for (size_t r = 0; r < kRows; ++r) {
        std::byte* const first = output + offsets[r];
        CONVLET_UNROLL
        for (size_t v = 0; v != kWhole; ++v) store(first + v * sizeof(Sums), sums[r][v]);
        put(r, sums[r][kVectors - 1]);
      }
    };
    if constexpr (P::kIsFloat) {
      write_row_ends<kRows, sizeof(Sums)>(output + kWhole * sizeof(Sums), offsets, last_bytes,
                                          rows);
    } else {
      rows([](size_t, Sums) {});
    }
  }

  // Four vectors pack into one: four of a row, two of two rows, or one of four.
  template <size_t kFirst = 0>
  CONVLET_INLINE void finish(const GemmCall& call, const size_t* offsets) {
    constexpr size_t kWidth = kVectors - kFirst >= 4 ? 4 : kVectors - kFirst >= 2 ? 2 : 1;
    constexpr size_t kPackedRows = 4 / kWidth;
    const BytePacker pack(*call.finish);
    const size_t channel = call.first_channel + kFirst * kLanes;
    FloatScaler scalers[kWidth];
    CONVLET_UNROLL
    for (size_t v = 0; v < kWidth; ++v) scalers[v] = {*call.finish, channel + v * kLanes};
    const auto rows = [&](const auto& put) CONVLET_INLINE_LAMBDA {
      CONVLET_UNROLL
      for (size_t r = 0; r < kRows; r += kPackedRows) {
        const auto scaled = [&](size_t i) CONVLET_INLINE_LAMBDA {
          const size_t row = r + i / kWidth < kRows ? r + i / kWidth : r;
          return scalers[i % kWidth](as<I32>(sums[row][kFirst + i % kWidth]));
        };
        const I8 bytes = pack(scaled(0), scaled(1), scaled(2), scaled(3));
        [&]<size_t... kPart>(std::index_sequence<kPart...>) CONVLET_INLINE_LAMBDA {
          ((r + kPart < kRows ? put(r + kPart, part<kPackedRows, kPart>(bytes)) : void()), ...);
        }
        (std::make_index_sequence<kPackedRows>());
      }
    };
    std::byte* const output = call.output + kFirst * kLanes;
    if constexpr (kFirst + kWidth == kVectors) {
      write_row_ends<kRows, kWidth * kLanes>(output, offsets, call.columns - kFirst * kLanes, rows);
    } else {
      rows([&](size_t r, auto piece) CONVLET_INLINE_LAMBDA { store(output + offsets[r], piece); });
      finish<kFirst + kWidth>(call, offsets);
    }
  }

  CONVLET_INLINE static void prefetch_outputs(const GemmCall& call, const size_t* offsets) {
    constexpr size_t kBytes = kVectors * sizeof(Sums);
    CONVLET_NO_UNROLL
    for (size_t r = 0; r < kRows; ++r) {
      const uintptr_t first =
          reinterpret_cast<uintptr_t>(call.output) + offsets[r] + call.output_lead;
      CONVLET_UNROLL
      for (size_t i = 0; i < kBytes; i += kCacheLineBytes)
        __builtin_prefetch(reinterpret_cast<const void*>(first + i), 1);
    }
  }

  [[gnu::noinline]] static void run(const GemmCall& call, GemmCursor& cursor, size_t tiles) {
    // The rows need the registers, so nothing is kept from one tile to the next.
    for (; tiles != 0; --tiles) compute(*reloaded(&call), *reloaded(&cursor));
  }

  CONVLET_INLINE static void compute(const GemmCall& call, GemmCursor& cursor) {
    const size_t panel_bytes = call.panel_steps * kStepBytes;
    const size_t whole_bytes = call.steps / kSteps * kSteps * kOperandBytes;
    const size_t prefetch_step = cursor.prefetch_step;
    const std::byte* upcoming = cursor.upcoming;
    if (P::kIsFloat && call.output_lead != 0) prefetch_outputs(call, cursor.output_offsets);
    GemmTile tile;
    tile.start(call, cursor.row_sums);
    Steps::arrange(tile.sums);
    const std::byte* inputs[kHeldRows];
    CONVLET_UNROLL
    for (size_t r = 0; r < kHeldRows; ++r) {
      inputs[r] = call.input + cursor.input_offsets[r < kRows ? r : kRows - 1];
    }
    cursor.input_offsets += kRows;
    const Segment* segment = call.segments;
    const Segment* const segments_end = segment + call.segment_count;
    do {
      const std::byte* weights = call.weights + segment->first_step * kStepBytes;
      size_t offset = segment->input_offset;
      for (const size_t last = offset + whole_bytes; offset != last;
           offset += kSteps * kOperandBytes, weights += kSteps * kStepBytes) {
        tile.template add<kSteps>(call, inputs, offset, weights, panel_bytes);
        CONVLET_UNROLL
        for (size_t i = 0; i < kPrefetches; ++i)
          __builtin_prefetch(upcoming + i * prefetch_step, 0, 2);
        upcoming += kPrefetches * prefetch_step;
      }
      for (size_t rest = call.steps % kSteps; rest != 0; --rest) {
        tile.template add<1>(call, inputs, offset, weights, panel_bytes);
        offset += kOperandBytes;
        weights += kStepBytes;
        if constexpr (kSteps == 2) break;  // so that it is no loop
      }
    } while (++segment != segments_end);
    Steps::arrange(tile.sums);
    cursor.upcoming = upcoming;
    const size_t* const offsets = cursor.output_offsets;
    cursor.output_offsets += kRows;
    if constexpr (P::kCanFinish) {
      if (call.finish != nullptr) return tile.finish(call, offsets);
    }
    tile.write(call, offsets);
  }

  // For each kSteps steps.
  static constexpr size_t kPrefetchedBytes = kStepBytes * kSteps / Steps::kPrefetchingTiles;
  static constexpr size_t kPrefetches = kPanels > 1 ? 0 : (kPrefetchedBytes + 63) / 64;
};

// As many rows as the registers have room for.
template <class P>
constexpr size_t tile_rows(size_t vectors) {
#ifdef __OPTIMIZE_SIZE__
  constexpr size_t kMost = 2;
#else
  constexpr size_t kMost = kMaxTileRows;
#endif
  const size_t rows = StepsOf<P>::max_rows(vectors);
  return rows < kMost ? rows : kMost;
}

// The tile that takes this many rows. Fewer than eight sums wait for each other anyway, and only
// full panels, which do most of the work, are worth a tile of nearly each height.
template <class P>
constexpr size_t tile_holding(size_t rows, size_t vectors) {
  const size_t most = tile_rows<P>(vectors);
  const size_t least = (vectors + 7) / vectors - (vectors == StepsOf<P>::kFullVectors ? 1 : 0);
  const size_t middle = most > least + 4 ? (least + most) / 2 : most;
  if (least >= most || rows <= least) return least < most ? least : most;
  const size_t whole = rows + rows % StepsOf<P>::kRowMultiple;
  return vectors == StepsOf<P>::kFullVectors && whole <= most ? whole
         : rows <= middle                                     ? middle
                                                              : most;
}

// The tiles of a panel, by the rows that they are to take.
struct PanelTiles {
  struct Tile {
    size_t height;
    void (*run)(const GemmCall&, GemmCursor&, size_t tiles);
  };

  size_t most_rows;
  size_t steps_a_turn;
  size_t prefetches_a_turn;
  Tile by_rows[kMaxTileRows];
};

// One tile, whose spare rows repeat the last.
inline void run_short_tile(const GemmCall& call, GemmCursor& cursor, Range rows,
                           const PanelTiles::Tile& tile) {
  size_t input_offsets[kMaxTileRows];
  size_t output_offsets[kMaxTileRows];
  int32_t row_sums[kMaxTileRows * kLanes];
  for (size_t r = 0; r < tile.height; ++r) {
    const size_t row = r < rows.size() ? rows.begin + r : rows.end - 1;
    input_offsets[r] = call.input_offsets[row];
    output_offsets[r] = call.output_offsets[row];
    if (call.row_sums != nullptr) row_sums[r * kLanes] = call.row_sums[row * kLanes];
  }
  cursor.input_offsets = input_offsets;
  cursor.output_offsets = output_offsets;
  if (call.row_sums != nullptr) cursor.row_sums = row_sums;
  tile.run(call, cursor, 1);
}

[[gnu::noinline]] inline void run_tiles(const GemmCall& call, const PanelTiles& panel,
                                        size_t tall_tiles) {
  GemmCursor cursor{call.input_offsets, call.output_offsets, call.row_sums, call.upcoming, 0};
  const size_t most = panel.most_rows;
  const size_t rest = call.rows - tall_tiles * most;
  const size_t tiles = tall_tiles + (rest != 0 ? 1 : 0);
  const auto quotient = [](size_t n, size_t divisor) {
    return static_cast<uint32_t>(n) / static_cast<uint32_t>(divisor);
  };
  if (call.upcoming_bytes != 0) {
    const size_t prefetches = tiles * call.segment_count *
                              quotient(call.steps, panel.steps_a_turn) * panel.prefetches_a_turn;
    const size_t step = quotient(call.upcoming_bytes, prefetches + 1) + 1;
    cursor.prefetch_step = step < kCacheLineBytes ? step : kCacheLineBytes;
  }
  const PanelTiles::Tile& tallest = panel.by_rows[most - 1];
  if (rest == 0) return tallest.run(call, cursor, tiles);
  // Tiles of nearly equal height waste nothing, if there are such.
  const size_t height = tiles == 1 ? rest : quotient(call.rows, tiles);
  const size_t taller = call.rows - height * tiles;
  if (panel.by_rows[height - 1].height == height &&
      (taller == 0 || panel.by_rows[height].height == height + 1)) {
    if (taller != 0) panel.by_rows[height].run(call, cursor, taller);
    return panel.by_rows[height - 1].run(call, cursor, tiles - taller);
  }
  if (tall_tiles != 0) tallest.run(call, cursor, tall_tiles);
  const PanelTiles::Tile& last = panel.by_rows[rest - 1];
  last.height == rest ? last.run(call, cursor, 1)
                      : run_short_tile(call, cursor, {call.rows - rest, call.rows}, last);
}

template <class P, size_t kVectors>
void gemm_panel(const GemmCall& call) {
  constexpr size_t kMostRows = tile_rows<P>(kVectors);
  using Tallest = GemmTile<P, kMostRows, kVectors>;
  static constexpr PanelTiles kTiles = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return PanelTiles{kMostRows,
                      Tallest::kSteps,
                      Tallest::kPrefetches,
                      {{tile_holding<P>(kIndex + 1, kVectors),
                        GemmTile<P, tile_holding<P>(kIndex + 1, kVectors), kVectors>::run}...}};
  }
  (std::make_index_sequence<kMostRows>());
  run_tiles(call, kTiles, call.rows / kMostRows);
}

template <class P>
inline constexpr size_t kOneRowPanels = kIsCompact ? 1 : 8 / StepsOf<P>::kFullVectors;

template <class P, class Stored, size_t kPanels>
void gemm_one_row(const GemmCall& call) {
  GemmCursor cursor{call.input_offsets, call.output_offsets, call.row_sums, nullptr, 0};
  GemmTile<P, 1, StepsOf<P>::kFullVectors, kPanels, Stored>::run(call, cursor, call.rows);
}

// A table without its kernels.
template <class P>
constexpr GemmKernels describe_product(float vectors_per_cycle) {
  GemmKernels table{};
  table.target = kTarget;
  table.split = P::kSplit;
  table.lanes = kLanes / P::kSplit;
  table.depth = P::kDepth * P::kSplit;
  table.input_bytes = sizeof(typename P::Input);
  table.weight_bytes = sizeof(typename P::Weight);
  table.products_per_cycle = vectors_per_cycle * kLanes * P::kDepth;
  return table;
}

// `Narrow` are the further types that weights may be stored in.
template <class P, class... Narrow>
constexpr GemmKernels gemm_kernels(float vectors_per_cycle) {
  static_assert((StepsOf<P>::kFullVectors + 1) * kLanes <= kMaxPanelWidth);
  GemmKernels table = describe_product<P>(vectors_per_cycle);
  table.can_finish = P::kCanFinish;
  table.panel_vectors = StepsOf<P>::kFullVectors;
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    ((table.panels[kIndex] = {tile_rows<P>(kIndex + 1), gemm_panel<P, kIndex + 1>}), ...);
  }
  (std::make_index_sequence<StepsOf<P>::kFullVectors + 1>());
  table.one_row_panels = kOneRowPanels<P>;
  table.one_row[0][0] = table.panels[table.panel_vectors - 1].kernel;
  table.one_row[0][1] = gemm_one_row<P, typename P::Weight, kOneRowPanels<P>>;
  [[maybe_unused]] const auto add = [&]<class Stored>(Stored) {
    constexpr auto kStorage = sizeof(Stored) == 1 ? WeightStorage::kByte : WeightStorage::kHalf;
    table.one_row[static_cast<size_t>(kStorage)][0] = gemm_one_row<P, Stored, 1>;
    table.one_row[static_cast<size_t>(kStorage)][1] = gemm_one_row<P, Stored, kOneRowPanels<P>>;
    table.expand[static_cast<size_t>(kStorage)] = expand_panel<P, Stored>;
  };
  (add(Narrow{}), ...);
  return table;
}

}  // namespace convlet::CONVLET_TARGET
