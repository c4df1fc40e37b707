// The GEMM microkernel, which serves pointwise, general and transformed convolutions.
#pragma once

#include "kernels/convolution_contract.h"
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

inline constexpr bool kHasMaskedStores = kTarget == Target::avx512;

// Out of line, since partial stores otherwise take much code.
[[gnu::noinline]] inline void store_last_columns(const GemmCall& call, size_t row, size_t rows,
                                                 const U32* sums) {
  const size_t column = call.columns / kLanes * kLanes;
  for (size_t r = 0; r < rows; ++r) {
    store_first(call.output + call.output_offsets[row + r] + column * kSumBytes, sums[r],
                call.columns - column);
  }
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

  CONVLET_INLINE void start(const GemmCall& call, size_t row) {
    CONVLET_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      Sums initial{};
      if (call.initial != nullptr)
        initial = load<Sums>(static_cast<const std::byte*>(call.initial) + v * sizeof(Sums));
      CONVLET_UNROLL
      for (size_t r = 0; r < kHeldRows; ++r) sums[r][v] = initial;
    }
    if constexpr (sizeof(typename P::Input) == 1) {
      if (call.row_sums == nullptr) return;
      CONVLET_UNROLL
      for (size_t r = 0; r < kRows; ++r) {
        const U32 row_sum = splat<U32>(call.row_sums[(row + r) * kLanes]);
        CONVLET_UNROLL
        for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] -= row_sum * load<U32>(call.weight_zero_points + v * kLanes);
        }
      }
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

  CONVLET_INLINE void write(const GemmCall& call, size_t row) {
    clamp_sums(sums, call.clamp);
    std::byte* const output = call.output;
    const size_t* const offsets = call.output_offsets + row;
    // Integer sums go to scratch, which has room for whole vectors.
    const bool whole = !P::kIsFloat || call.columns >= kVectors * kLanes;
    const size_t last_columns = whole ? kLanes : call.columns % kLanes;
    U32 last[kRows];
    CONVLET_UNROLL
    for (size_t r = 0; r < kRows; ++r) {
      std::byte* const first = output + offsets[r];
      CONVLET_UNROLL
      for (size_t v = 0; v + 1 < kVectors; ++v) store(first + v * sizeof(Sums), sums[r][v]);
      std::byte* const end = first + (kVectors - 1) * sizeof(Sums);
      if constexpr (P::kIsFloat && kHasMaskedStores) {
        store_first(end, sums[r][kVectors - 1], last_columns);
      } else {
        store(whole ? static_cast<void*>(end) : &last[r], sums[r][kVectors - 1]);
      }
    }
    if (!whole && !kHasMaskedStores) store_last_columns(call, row, kRows, last);
  }

  // Computes the tiles from `row` to `end`.
  static void run(const GemmCall& call, size_t row, size_t end, const std::byte* upcoming,
                  size_t prefetch_step) {
    const size_t panel_bytes = call.panel_steps * kStepBytes;
    const size_t whole_bytes = call.steps / kSteps * kSteps * kOperandBytes;
    for (; row < end; row += kRows) {
      GemmTile tile;
      tile.start(call, row);
      Steps::arrange(tile.sums);
      const std::byte* inputs[kHeldRows];
      CONVLET_UNROLL
      for (size_t r = 0; r < kHeldRows; ++r) {
        inputs[r] = call.input + call.input_offsets[row + (r < kRows ? r : kRows - 1)];
      }
      const Segment* segment = call.segments;
      for (const Segment* const segments_end = segment + call.segment_count;
           segment != segments_end; ++segment) {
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
      }
      Steps::arrange(tile.sums);
      tile.write(call, row);
    }
  }

  // For each kSteps steps.
  static constexpr size_t kPrefetchedBytes = kStepBytes * kSteps / Steps::kPrefetchingTiles;
  static constexpr size_t kPrefetches = kPanels > 1 ? 0 : (kPrefetchedBytes + 63) / 64;
};

#ifdef __OPTIMIZE_SIZE__
inline constexpr size_t kMaxTileRows = 2;
#else
inline constexpr size_t kMaxTileRows = 8;  // more would run out of pointers
#endif

// As many rows as the registers have room for.
template <class P>
constexpr size_t tile_rows(size_t vectors) {
  const size_t rows = StepsOf<P>::max_rows(vectors);
  return rows < kMaxTileRows ? rows : kMaxTileRows;
}

// Any number of rows, as tiles of nearly equal height: a short last one would be bound by latency.
template <class P, size_t kVectors>
void gemm_panel(const GemmCall& call) {
  constexpr size_t kMaxRows = tile_rows<P>(kVectors);
  using Run = void (*)(const GemmCall&, size_t, size_t, const std::byte*, size_t);
  static constexpr auto kRuns = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    struct {
      Run by_rows[kMaxRows + 1];
    } runs = {{nullptr, GemmTile<P, kIndex + 1, kVectors>::run...}};
    return runs;
  }
  (std::make_index_sequence<kMaxRows>());

  const auto rows = static_cast<uint32_t>(call.rows);
  const uint32_t tiles = (rows + kMaxRows - 1) / kMaxRows;
  const uint32_t height = rows / tiles;
  const uint32_t taller = rows % tiles;
  const auto prefetches =
      static_cast<uint32_t>(call.segment_count * (call.steps / StepsOf<P>::kSteps) *
                            GemmTile<P, 1, kVectors>::kPrefetches);
  const size_t even_step =
      static_cast<uint32_t>(call.upcoming_bytes) / (tiles * prefetches + 1) + 1;
  const size_t step = even_step < 64 ? even_step : 64;
  const size_t split = taller * (height + 1);
  if (taller != 0) kRuns.by_rows[height + 1](call, 0, split, call.upcoming, step);
  kRuns.by_rows[height](call, split, rows, call.upcoming + taller * prefetches * step, step);
}

template <class P>
inline constexpr size_t kOneRowPanels = 8 / StepsOf<P>::kFullVectors;

template <class P, class Stored>
void gemm_one_row(const GemmCall& call) {
  GemmTile<P, 1, StepsOf<P>::kFullVectors, kOneRowPanels<P>, Stored>::run(call, 0, call.rows,
                                                                          nullptr, 0);
}

// `Narrow` are the further types that weights may be stored in.
template <class P, class... Narrow>
constexpr GemmKernels gemm_kernels(float vectors_per_cycle) {
  static_assert((StepsOf<P>::kFullVectors + 1) * kLanes <= kMaxPanelWidth);
  GemmKernels table{};
  table.target = kTarget;
  table.lanes = kLanes;
  table.depth = P::kDepth;
  table.input_bytes = sizeof(typename P::Input);
  table.weight_bytes = sizeof(typename P::Weight);
  table.products_per_cycle = vectors_per_cycle * kLanes * P::kDepth;
  table.panel_vectors = StepsOf<P>::kFullVectors;
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    ((table.panels[kIndex] = {tile_rows<P>(kIndex + 1), gemm_panel<P, kIndex + 1>}), ...);
  }
  (std::make_index_sequence<StepsOf<P>::kFullVectors + 1>());
  table.one_row_panels = kOneRowPanels<P>;
  table.one_row[0] = gemm_one_row<P, typename P::Weight>;
  [[maybe_unused]] const auto add = [&]<class Stored>(Stored) {
    constexpr auto kStorage = sizeof(Stored) == 1 ? WeightStorage::kByte : WeightStorage::kHalf;
    table.one_row[static_cast<size_t>(kStorage)] = gemm_one_row<P, Stored>;
    table.expand[static_cast<size_t>(kStorage)] = expand_panel<P, Stored>;
  };
  (add(Narrow{}), ...);
  return table;
}

}  // namespace convlet::CONVLET_TARGET
