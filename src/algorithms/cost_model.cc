#include "algorithms/cost_model.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/panels.h"
#include "base/sizes.h"

namespace convlet {
namespace {

// Bytes a cycle that one core gets.
constexpr double kL2Bandwidth = 32;
constexpr double kLastLevelBandwidth = 18;
constexpr double kMemoryBandwidth = 10;

// A price on the weights' memory, so that a slight gain does not cost megabytes. In a whole network
// they also evict other layers'.
constexpr double kCyclesForAByte = 1.0 / 80;

constexpr double kMaxBlockBytes = 2.5 * (1 << 20);
// Keeps a tile's patch, and the search, small.
constexpr size_t kMaxKernelSize = 64;
constexpr size_t kMaxStride = 4;
constexpr size_t kMaxDilation = 64;
constexpr double kMaxTilePatchBytes = 1 << 19;
// Weights that were given narrow to save memory are not transformed into more than this unasked.
constexpr double kMaxWidenedBytes = 1 << 20;

// The rounding error of a lone weight, as a share of its product, is about the product of its two
// axes' entries (measured, by index in kTransforms).
constexpr double kErrorGains[kTransformCount] = {3e-4, 7e-4,   7e-4, 1.6e-3, 2e-3,
                                                 5e-3, 5.5e-3, 7e-4, 7.5e-4};
constexpr double kPromisedError = 1e-5;

double real(size_t count) { return static_cast<double>(count); }

double bandwidth_for(double bytes, const Cpu& cpu) {
  return bytes <= real(cpu.l2_bytes) / 2           ? kL2Bandwidth
         : bytes <= real(cpu.last_level_bytes) / 3 ? kLastLevelBandwidth
                                                   : kMemoryBandwidth;
}

// For one group: `rows` times a matrix of `depth` rows, which is fetched once for each block.
double gemm_cycles(const GemmKernels& kernels, double rows, double block_rows, double depth,
                   double columns, double bytes_a_cycle) {
  // Starting and storing a sum costs about three steps, and latency bounds short tiles.
  const double steps = depth / real(kernels.depth) + 3;
  const double starved = std::max(
      1.0, 8 / (block_rows * std::min(columns / real(kernels.lanes), real(kernels.panel_vectors))));
  const double compute =
      rows * columns * steps * real(kernels.depth) / kernels.products_per_cycle * starved;
  const double fetch =
      rows / block_rows * depth * columns * real(kernels.weight_bytes) / bytes_a_cycle;
  // They overlap, but not perfectly.
  return std::max(compute, fetch) + std::min(compute, fetch) / 4;
}

double padded_outputs(const ConvolutionSpec& spec, const GemmKernels& kernels) {
  return real(round_up(spec.group_outputs, kernels.lanes));
}

double tile_count(const ConvolutionGeometry& geometry, const Tiling& tiling) {
  return real(geometry.images * tiling.rows.tiles(geometry.rows.output) *
              tiling.columns.tiles(geometry.columns.output));
}

double transformed_bytes(const ConvolutionSpec& spec, const GemmKernels& kernels,
                         const Tiling& tiling) {
  return real(tiling.planes() * tiling.parts() * kernels.weight_bytes) *
         real(spec.input_channels()) * padded_outputs(spec, kernels);
}

// Totals over the zones of an axis.
struct Zones {
  void add(const Axis& axis, Range outputs, Range live) {
    count += 1;
    taps += real(live.size());
    most_taps = std::max(most_taps, real(live.size()));
    products += real(outputs.size()) * real(live.size());
    const int64_t first = axis.position(outputs.begin, live.begin);
    const int64_t last = axis.position(outputs.end - 1, live.end - 1);
    inputs +=
        std::min(static_cast<double>(last - first + 1), real(outputs.size()) * real(live.size()));
    meets_padding |= first < 0 || last >= static_cast<int64_t>(axis.input);
  }

  double count = 0;
  double taps = 0;
  double most_taps = 0;
  double products = 0;
  double inputs = 0;
  bool meets_padding = false;
};

// An axis as one zone, and then as its own ones if that is a choice.
struct AxisZones {
  AxisZones(const Axis& axis, bool skips) {
    ways[0].add(axis, {0, std::max<size_t>(axis.output, 1)},
                skips ? axis.live_taps() : Range{0, axis.kernel});
    if (!skips || !ways[0].meets_padding || axis.kernel > kMaxKernelSize) return;
    for (Range zone; zone.end < axis.output;) {
      zone = axis.zone_from(zone.end);
      ways[1].add(axis, zone, axis.live_taps(zone));
    }
    if (ways[1].count > 1) count = 2;
  }

  Zones ways[2];
  size_t count = 1;
};

struct AxisChoice {
  AxisTiling tiling;
  double gain;      // of integer weights, or of a float's error
  double products;  // for each pair of channels
};

// The tilings of one axis that are worth costing.
class AxisChoices {
 public:
  AxisChoices(const ConvolutionSpec& spec, const Window& window, size_t outputs)
      : outputs_(outputs) {
    const size_t taps = divide_up(window.kernel, window.undilated().stride);

    // Large ones first: they often win, which cuts the search short.
    for (size_t transform = kTransformCount - 1; transform != 0 && taps > 1; --transform) {
      const auto [points, is_fft] = kTransforms[transform];
      const bool wants_fft = spec.algorithm == CONVLET_ALGORITHM_FFT ||
                             (spec.algorithm == CONVLET_ALGORITHM_AUTO && taps > 3);
      if (is_fft ? !wants_fft : spec.algorithm == CONVLET_ALGORITHM_FFT) continue;
      if (spec.quantized() && points > kMaxIntegerPoints) continue;
      // Chunks are cheapest at about half the points; integers may need them shorter.
      const size_t most = divide_up(taps, std::max<size_t>(points / 2, 2));
      const size_t fewest = std::max(divide_up(taps, points - 1), most - 1);
      for (size_t chunks = fewest; chunks <= most; ++chunks)
        add(spec, AxisTiling::of(window, transform, chunks));
    }
    add(spec, AxisTiling::of(window, 0, 1));
  }

  const AxisChoice* begin() const { return choices_; }
  const AxisChoice* end() const { return choices_ + count_; }

 private:
  void add(const ConvolutionSpec& spec, const AxisTiling& tiling) {
    choices_[count_++] = {
        tiling,
        spec.quantized() ? WeightTransform(tiling, true).gain() : kErrorGains[tiling.transform],
        real(tiling.tiles(outputs_)) * real(tiling.planes() * tiling.parts())};
  }

  AxisChoice choices_[2 * kTransformCount];
  size_t count_ = 0;
  size_t outputs_;
};

bool is_safe(const ConvolutionSpec& spec, const WeightFacts& facts, const AxisChoice& rows,
             const AxisChoice& columns) {
  const double gain = rows.gain * columns.gain;
  if (spec.quantized()) {
    // The scale's odd factor has an inverse modulo 2^32, but its twos push the sum's top bits out.
    const int lost_bits = std::countr_zero(integer_scale(rows.tiling.points()) *
                                           integer_scale(columns.tiling.points()));
    return gain * facts.largest <= INT16_MAX && facts.sum_bound < (1U << 31 >> lost_bits);
  }
  if (facts.sum_bound > 0x1p64) return false;
  // Each further channel rounds the running sum again.
  const double channels = real(spec.group_inputs * rows.tiling.parts() * columns.tiling.parts());
  const double error = gain * facts.concentration;
  return spec.algorithm != CONVLET_ALGORITHM_AUTO ||
         error * error * (1 + channels / 8) <= kPromisedError * kPromisedError;
}

}  // namespace

const char* obstacle_to_transforms(const ConvolutionSpec& spec) {
  if (spec.algorithm == CONVLET_ALGORITHM_DIRECT) return "it is direct";
  if (spec.algorithm == CONVLET_ALGORITHM_FFT && spec.quantized()) return "it needs float tensors";
  if (spec.group_inputs == 1 && spec.groups > 1) return "the layer is depthwise";
  for (const Window& window : {spec.rows, spec.columns}) {
    if (window.input_step() > kMaxDilation) return "the dilation is more than 64";
    if (window.kernel > kMaxKernelSize) return "the kernel is larger than 64";
    if (window.stride > kMaxStride) return "the stride is more than 4";
  }
  if (spec.rows.kernel <= spec.rows.undilated().stride &&
      spec.columns.kernel <= spec.columns.undilated().stride) {
    return "the kernel is no larger than the stride";
  }
  return nullptr;
}

// Taps can be left out only if each starts on a step, which is worth a little padding.
size_t segment_columns(const ConvolutionSpec& spec, const GemmKernels& kernels, size_t columns,
                       size_t channels) {
  const size_t padding = round_up(channels, kernels.depth) - channels;
  return spec.columns.dilation != 1 || (padding != 0 && channels >= 48 * padding) ? 1 : columns;
}

double staged_pixels_an_output(const ConvolutionSpec& spec) {
  const auto along = [](const Window& window) {
    return real(std::min(window.kernel, window.undilated().stride));
  };
  return along(spec.rows) * along(spec.columns);
}

double direct_cycles_a_pixel(const ConvolutionSpec& spec, const GemmKernels& kernels) {
  const size_t taps = segment_columns(spec, kernels, spec.columns.kernel, spec.group_inputs);
  const size_t run = taps * spec.group_inputs;
  const double segments = real(spec.taps() / run);
  const double vectors = real(divide_up(spec.group_outputs, kernels.lanes));
  // With a single vector, each product needs a load of its own.
  const double step =
      std::max(vectors * real(kernels.lanes * kernels.depth) / kernels.products_per_cycle, 0.65);
  const double products = segments * (real(divide_up(run, kernels.depth)) + 0.5) * step;

  const bool is_f32 = spec.input.dtype == CONVLET_F32;
  const bool is_whole = spec.group_outputs % kernels.lanes == 0;
  const double finish = kernels.split == 1 ? (is_f32 ? 0 : vectors / 2) + (is_whole ? 1.5 : 3)
                        : is_whole && spec.groups == 1 ? 0.5 + 2.5 * vectors / real(kernels.split)
                                                       : 3;
  // Floats are read in place unless a run ends within a step, or skips other groups.
  const bool is_scattered = taps == 1 ? spec.columns.stride > 1 : spec.groups > 1;
  const bool is_staged = !is_f32 || run % kernels.depth != 0 || (taps != 1 && spec.groups > 1);
  const double staging =
      staged_pixels_an_output(spec) *
      (real(spec.group_inputs * kernels.input_bytes) / 32 + (is_scattered ? 1.5 : 0));
  return real(spec.groups) * (products + vectors + finish + (is_staged ? staging : 0));
}

const GemmKernels& choose_gemm(const ConvolutionSpec& spec, const GemmKernels& usual,
                               std::span<const GemmKernels> split) {
  const GemmKernels* best = &usual;
  for (const GemmKernels& kernels : split) {
    if (kernels.depth != 0 && spec.group_outputs <= (kernels.panel_vectors + 1) * kernels.lanes &&
        direct_cycles_a_pixel(spec, kernels) < direct_cycles_a_pixel(spec, *best)) {
      best = &kernels;
    }
  }
  return *best;
}

DirectChoice choose_direct(const Problem& problem, const GemmKernels& kernels,
                           PaddingOptions options) {
  const ConvolutionSpec& spec = problem.spec;
  const ConvolutionGeometry& geometry = problem.geometry;
  const double images = real(std::max<size_t>(geometry.images, 1));
  const double pixels = std::max(real(geometry.output_pixels()), 1.0);
  const double columns = padded_outputs(spec, kernels);
  const size_t taps = segment_columns(spec, kernels, spec.columns.kernel, spec.group_inputs);
  const double tap_depth = real(round_up(taps * spec.group_inputs, kernels.depth)) / real(taps);
  const double tap_bytes = tap_depth * columns * real(kernels.weight_bytes);
  const double bandwidth = bandwidth_for(
      real(spec.groups * spec.rows.kernel * spec.columns.kernel) * tap_bytes, problem.cpu);
  const double finish =
      spec.output.dtype == CONVLET_F32 ? 0 : 2 * pixels * columns / real(kernels.lanes);
  // A zone's last tile is part empty, and waits for its weights.
  const double tap_pass =
      std::max(3 * tap_depth * columns / kernels.products_per_cycle, tap_bytes / bandwidth);
  const double zone_calls = 200 + 50 * columns / real(kernels.lanes * kernels.panel_vectors);

  const auto cycles = [&](const Zones& down, const Zones& across) {
    const double depth = images * down.products * across.products / pixels * tap_depth;
    const bool is_staged = !options.reads_in_place || down.meets_padding || across.meets_padding;
    const double staged_bytes =
        images * down.inputs * across.inputs * real(spec.group_inputs * kernels.input_bytes);
    return real(spec.groups) *
           (finish +
            gemm_cycles(kernels, pixels, std::min(pixels, 96.0), depth, columns, bandwidth) +
            (is_staged ? staged_bytes / kL2Bandwidth : 0) +
            (down.count * across.count - 1) * zone_calls +
            (down.taps * across.taps - down.most_taps * across.most_taps) * tap_pass);
  };
  const AxisZones rows(geometry.rows, options.skips_rows);
  const AxisZones across(geometry.columns, options.skips_columns);
  DirectChoice best{false, false, HUGE_VAL};
  for (size_t y = 0; y < rows.count; ++y) {
    for (size_t x = 0; x < across.count; ++x) {
      const double own = cycles(rows.ways[y], across.ways[x]);
      if (own < best.cycles) best = {y != 0, x != 0, own};
    }
  }
  return best;
}

size_t tiles_in_block(const Problem& problem, const GemmKernels& kernels, const Tiling& tiling) {
  const double pixel_bytes = real(problem.spec.group_inputs) * real(kernels.input_bytes);
  if (real(std::max(tiling.rows.extent(1), tiling.rows.planes()) * tiling.columns.extent(1)) *
          pixel_bytes >
      kMaxTilePatchBytes)
    return 0;
  // Each plane has the tile's inputs, with two vectors of slack, and five vectors of sums.
  const double tile_bytes = real(tiling.planes()) * (real(tiling.parts()) * pixel_bytes +
                                                     real(7 * kernels.lanes * kSumBytes));
  const size_t tile_rows = kernels.panels[kernels.panel_vectors - 1].tile_rows;
  const auto cached = static_cast<size_t>(real(problem.cpu.l2_bytes) / 2 / tile_bytes);
  const size_t wanted = std::clamp(round_down(cached, tile_rows), 4 * tile_rows, kMaxTilesInBlock);
  return static_cast<size_t>(std::min({real(wanted), kMaxBlockBytes / tile_bytes,
                                       std::max(tile_count(problem.geometry, tiling), 1.0)}));
}

double transform_cycles(const Problem& problem, const GemmKernels& kernels, const Tiling& tiling) {
  const ConvolutionSpec& spec = problem.spec;
  const size_t block = tiles_in_block(problem, kernels, tiling);
  if (block == 0) return HUGE_VAL;
  const AxisTiling& rows = tiling.rows;
  const AxisTiling& columns = tiling.columns;
  const double tiles = std::max(tile_count(problem.geometry, tiling), 1.0);
  const double outputs = padded_outputs(spec, kernels);
  const double products =
      real(tiling.planes()) *
      gemm_cycles(kernels, tiles, tiles / std::ceil(tiles / real(block)),
                  real(round_up(tiling.parts() * spec.group_inputs, kernels.depth)), outputs,
                  bandwidth_for(transformed_bytes(spec, kernels, tiling), problem.cpu));

  // The passes are bound by the vectors that they store.
  const size_t vector_elements = kernels.lanes * kSumBytes / kernels.input_bytes;
  const double row_vectors =
      real(columns.outputs() * columns.stride * spec.group_inputs) / real(vector_elements);
  const double forward = row_vectors * real(2 * rows.extent(1) + rows.parts() * rows.planes()) +
                         real(tiling.planes() * rows.parts() * columns.chunks *
                              divide_up(columns.phases * spec.group_inputs, vector_elements));
  const double inverse =
      outputs / real(kernels.lanes) *
      real(tiling.planes() + rows.outputs() * (columns.planes() + 2 * columns.outputs()));
  const double cycles_a_vector = tiling.is_fft() ? 2.5 : 1.6;
  const double calls = 60 * real(tiling.planes()) * std::ceil(tiles / real(block)) *
                       std::ceil(outputs / real(kernels.lanes * kernels.panel_vectors));
  // Pixels of few floats are slow to measure, and often small enough to make their tile odd.
  const double checks = spec.quantized() ? 0
                                         : real(rows.extent(1) * columns.extent(1)) * 8 /
                                               real(spec.group_inputs * spec.group_inputs);
  return real(spec.groups) *
         (products + calls + tiles * ((forward + inverse) * cycles_a_vector + checks));
}

std::optional<Tiling> choose_tiling(const Problem& problem, const GemmKernels& kernels,
                                    const WeightFacts& facts, double cycles_to_beat) {
  const ConvolutionSpec& spec = problem.spec;
  const bool stays_small = spec.algorithm == CONVLET_ALGORITHM_AUTO &&
                           spec.input.dtype == CONVLET_F32 && spec.weight_type.dtype != CONVLET_F32;
  const AxisChoices column_choices(spec, spec.columns, problem.geometry.columns.output);
  const double cycles_a_product = real(problem.geometry.images) * real(spec.input_channels()) *
                                  padded_outputs(spec, kernels) / kernels.products_per_cycle;
  std::optional<Tiling> best;
  for (const AxisChoice& rows : AxisChoices(spec, spec.rows, problem.geometry.rows.output)) {
    for (const AxisChoice& columns : column_choices) {
      if (rows.products * columns.products * cycles_a_product >= cycles_to_beat) continue;
      const Tiling tiling{rows.tiling, columns.tiling};
      if (tiling.planes() == 1 || !is_safe(spec, facts, rows, columns) ||
          (stays_small && transformed_bytes(spec, kernels, tiling) > kMaxWidenedBytes)) {
        continue;
      }
      const double cycles = transform_cycles(problem, kernels, tiling) +
                            transformed_bytes(spec, kernels, tiling) * kCyclesForAByte;
      if (cycles < cycles_to_beat) {
        cycles_to_beat = cycles;
        best = tiling;
      }
    }
  }
  return best;
}

}  // namespace convlet
