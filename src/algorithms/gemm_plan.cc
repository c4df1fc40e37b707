#include "algorithms/gemm_plan.h"

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "algorithms/cost_model.h"
#include "algorithms/patch.h"
#include "base/memory.h"

namespace convlet {
namespace {

// Enough rows to pay for fetching each panel, and few enough for their outputs to stay near. Short
// rows come in blocks of twice this, to spread the cost of the calls.
constexpr size_t kBlockPixels = 96;
constexpr size_t kMaxPatchBytes = 1 << 20;
// Up to here the one-row kernel beats converting narrow weights, or a tile's latency.
constexpr size_t kFewPixels = 2;

// The offsets of a lattice's pixels. Most blocks are alike, so it is seldom rewritten.
class OffsetTable {
 public:
  explicit OffsetTable(size_t* offsets) : offsets_(offsets) {}

  const size_t* of(const Lattice& lattice) {
    if (lattice != written_) lattice.write(offsets_);
    written_ = lattice;
    return offsets_;
  }

 private:
  size_t* offsets_;
  Lattice written_{};
};

Window part_of(Window window, Range taps) {
  window.pad_before -= static_cast<int64_t>(taps.begin) * static_cast<int64_t>(window.dilation);
  window.kernel = taps.size();
  return window;
}

// The taps of a slice that are live, or else its first.
Range live_part(Range taps, Range live) {
  const Range both{std::max(taps.begin, live.begin), std::min(taps.end, live.end)};
  return both.begin < both.end ? both : taps.block(taps.begin, 1);
}

bool avoids_padding(const Window& window, Range outputs, size_t input) {
  return window.position(outputs.begin) >= 0 &&
         window.position(outputs.end - 1, window.kernel - 1) < static_cast<int64_t>(input);
}

// Whether one stride leads through all the pixels of a batch.
bool is_flat(const ImageView& view, const ConvolutionGeometry& geometry) {
  const size_t row_bytes = geometry.columns.output * view.pixel_stride;
  return (geometry.rows.output == 1 || view.row_stride == row_bytes) &&
         (geometry.images == 1 || view.image_stride == geometry.rows.output * row_bytes);
}

}  // namespace

// The state of one compute call.
class GemmPlan::Worker {
 public:
  Worker(const GemmPlan& plan, const ConvolutionGeometry& geometry, const ImageView& input,
         const ImageView& output, std::byte* scratch)
      : plan_(plan),
        weights_(plan.weights_),
        panels_(weights_.panels()),
        geometry_(geometry),
        input_(input),
        output_(output),
        scratch_(scratch),
        input_offsets_(table(0)),
        output_offsets_(table(1)),
        sums_offsets_(table(2)),
        row_sums_offsets_(table(3)) {}

  void compute(const Box& box, Range channel_blocks) {
    const size_t limit = plan_.block_pixels_;
    const size_t columns = even_block(box.columns.size(), limit);
    const size_t rows = even_block(box.rows.size(), limit / columns);
    const size_t images = even_block(box.images.size(), limit / (rows * columns));
    for (size_t n = box.images.begin; n < box.images.end; n += images) {
      for (size_t y = box.rows.begin; y < box.rows.end; y += rows) {
        for (size_t x = box.columns.begin; x < box.columns.end; x += columns) {
          block_ = {box.images.block(n, images), box.rows.block(y, rows),
                    box.columns.block(x, columns)};
          call_.rows = block_.images.size() * block_.rows.size() * block_.columns.size();
          panels_.for_each_group(channel_blocks,
                                 [&](size_t group, Range panels) { compute_group(group, panels); });
        }
      }
    }
  }

 private:
  size_t* table(size_t index) const {
    return reinterpret_cast<size_t*>(scratch_ + plan_.offsets_) + index * plan_.block_pixels_;
  }
  Lattice block_with(size_t image_step, size_t row_step, size_t column_step) const {
    return {{block_.images.size(), block_.rows.size(), block_.columns.size()},
            {image_step, row_step, column_step}};
  }
  Lattice rows_with(size_t stride) const { return Lattice::line(call_.rows, stride); }

  void compute_group(size_t group, Range panels) {
    const auto slices = weights_.slices();
    const size_t output_bytes = element_bytes(plan_.spec_.output.dtype);
    const size_t first_channel = group * plan_.spec_.group_outputs;
    std::byte* const output =
        output_.at(block_.images.begin, block_.rows.begin, block_.columns.begin);
    const size_t* output_offsets = output_offsets_.of(
        block_with(output_.image_stride, output_.row_stride, output_.pixel_stride));
    if (slices.size() == 1) prepare_input(group, slices[0]);
    if (plan_.writes_output_) {
      call_.clamp = plan_.epilogue_.clamp();
      const size_t channel = first_channel + panels_.columns(panels).begin;
      return multiply(group, slices[0], panels, output + channel * output_bytes, output_offsets);
    }

    std::byte* const sums = scratch_ + plan_.sums_;
    auto* const totals = reinterpret_cast<double*>(scratch_ + plan_.totals_);
    const size_t* sums_offsets = sums_offsets_.of(rows_with(plan_.sums_stride_));
    for (size_t panel = panels.begin; panel < panels.end; panel += plan_.chunk_panels_) {
      const Range chunk = panels.block(panel, plan_.chunk_panels_);
      const Range columns = panels_.columns(chunk);
      const size_t channel = first_channel + columns.begin;
      const FinishCall finish{sums,          plan_.sums_stride_, call_.rows,
                              channel,       columns.size(),     output + channel * output_bytes,
                              output_offsets};
      if (slices.size() == 1) {
        multiply(group, slices[0], chunk, sums, sums_offsets);
        plan_.epilogue_.finish(finish);
        continue;
      }
      for (const Slice& slice : slices) {
        prepare_input(group, slice);
        multiply(group, slice, chunk, sums, sums_offsets);
        plan_.epilogue_.add_slice(finish, &slice == slices.data(), totals);
      }
      plan_.epilogue_.finish_slices(finish, totals);
    }
  }

  // Points the call at the block's inputs.
  void prepare_input(size_t group, const Slice& slice) {
    const InputFormat& format = weights_.input_format();
    const Range rows = live_part(slice.rows, plan_.live_rows_);
    const size_t depth = weights_.kernels().depth;
    const bool can_cut_segments = slice.segment_columns == 1 || slice.channels.size() % depth == 0;
    const Range columns =
        can_cut_segments ? live_part(slice.columns, plan_.live_columns_) : slice.columns;
    const Window down = part_of(geometry_.rows, rows);
    const Window across = part_of(geometry_.columns, columns);
    const size_t channel = group * plan_.spec_.group_inputs + slice.channels.begin;
    const size_t pixel_bytes = slice.channels.size() * format.staged_bytes;
    PatchOrigin origin{block_.images.begin,
                       down.position(block_.rows.begin),
                       across.position(block_.columns.begin),
                       {channel, channel + slice.channels.size()}};

    const bool reads_in_place =
        format.unchanged && slice.steps * depth == slice.run() &&
        (slice.segment_columns == 1 || input_.pixel_stride == pixel_bytes) &&
        avoids_padding(down, block_.rows, geometry_.rows.input) &&
        avoids_padding(across, block_.columns, geometry_.columns.input);
    if (reads_in_place) {
      call_.input =
          input_.at(origin.image, origin.row, origin.column) + channel * format.source_bytes;
      list_segments(slice, rows, columns, down.dilation * input_.row_stride,
                    across.dilation * input_.pixel_stride);
      call_.input_offsets =
          input_offsets_.of(block_with(input_.image_stride, down.stride * input_.row_stride,
                                       across.stride * input_.pixel_stride));
    } else {
      const Patch patch{PatchAxis::of(down, block_.rows.size()),
                        PatchAxis::of(across, block_.columns.size()), pixel_bytes};
      std::byte* destination = scratch_ + plan_.patch_;
      call_.input = destination;
      list_segments(slice, rows, columns, patch.rows.tap_step * patch.row_bytes(),
                    patch.columns.tap_step * pixel_bytes);
      call_.input_offsets =
          input_offsets_.of(block_with(patch.bytes(), patch.rows.output_step * patch.row_bytes(),
                                       patch.columns.output_step * pixel_bytes));
      for (; origin.image < block_.images.end; ++origin.image, destination += patch.bytes()) {
        stage_patch(patch, format, geometry_, input_, origin, destination);
      }
    }
    if (const std::byte* ones = weights_.ones(slice)) sum_rows(ones);
  }

  // For some of a slice's taps, whose inputs lie `row_step` and `column_step` apart.
  void list_segments(const Slice& slice, Range rows, Range columns, size_t row_step,
                     size_t column_step) {
    const bool by_tap = slice.segment_columns == 1;
    const size_t row_steps = by_tap ? slice.columns.size() * slice.steps : slice.steps;
    const bool is_cut = !by_tap && columns != slice.columns;
    const size_t tap_steps = is_cut ? slice.steps / slice.segment_columns : slice.steps;
    auto* next = reinterpret_cast<Segment*>(scratch_ + plan_.segments_);
    call_.segments = next;
    for (size_t y = 0; y < rows.size(); ++y) {
      for (size_t x = 0; x < (by_tap ? columns.size() : 1); ++x) {
        *next++ = {y * row_step + x * column_step,
                   (rows.begin + y - slice.rows.begin) * row_steps +
                       (columns.begin + x - slice.columns.begin) * tap_steps};
      }
    }
    call_.segment_count = next - call_.segments;
    call_.steps = is_cut ? columns.size() * tap_steps : slice.steps;
    call_.panel_steps = slice.rows.size() * row_steps;
  }

  void sum_rows(const std::byte* ones) {
    const GemmKernels& kernels = weights_.kernels();
    call_.weights = call_.upcoming = ones;
    call_.upcoming_bytes = 0;
    call_.initial = call_.row_sums = nullptr;
    call_.output = scratch_ + plan_.row_sums_;
    call_.output_offsets = row_sums_offsets_.of(rows_with(kernels.lanes * kSumBytes));
    call_.columns = kernels.lanes;
    kernels.panels[0].kernel(call_);
    call_.row_sums = reinterpret_cast<const int32_t*>(call_.output);
  }

  void multiply(size_t group, const Slice& slice, Range panels, std::byte* sums,
                const size_t* offsets) {
    const GemmKernels& kernels = weights_.kernels();
    const auto storage = static_cast<size_t>(weights_.storage());
    call_.output_offsets = offsets;
    for (size_t panel = panels.begin; panel < panels.end;) {
      weights_.select(group, slice, panel, call_);
      const size_t column = panels_.columns(panel).begin;
      call_.output = sums + (column - panels_.columns(panels).begin) * kSumBytes;

      const size_t end = panel + kernels.one_row_panels;
      if (call_.rows <= kFewPixels && end <= panels.end &&
          panels_.vectors(end - 1) == kernels.panel_vectors) {
        call_.columns = panels_.columns({panel, end}).size();
        kernels.one_row[storage](call_);
        panel = end;
        continue;
      }
      const size_t panel_bytes = panels_.width(panel) * slice.column_bytes;
      call_.upcoming = call_.weights + panel_bytes;
      call_.upcoming_bytes = std::min<size_t>(panel_bytes, weights_.end() - call_.upcoming);
      if (weights_.storage() != WeightStorage::kNative) {
        kernels.expand[storage](call_, scratch_ + plan_.expanded_);
        call_.weights = scratch_ + plan_.expanded_;
      }
      panels_.kernel(panel)(call_);
      ++panel;
    }
  }

  const GemmPlan& plan_;
  const GemmWeights& weights_;
  const Panels& panels_;
  const ConvolutionGeometry& geometry_;
  const ImageView input_;
  const ImageView output_;
  std::byte* const scratch_;
  OffsetTable input_offsets_;
  OffsetTable output_offsets_;
  OffsetTable sums_offsets_;
  OffsetTable row_sums_offsets_;
  Box block_{};
  GemmCall call_{};
};

bool GemmPlan::has_idle_taps(const ConvolutionGeometry& geometry) {
  return geometry.rows.live_taps().size() < geometry.rows.kernel ||
         geometry.columns.live_taps().size() < geometry.columns.kernel;
}

GemmPlan::GemmPlan(const ConvolutionSpec& spec, const GemmWeights& weights,
                   const Epilogue& epilogue, const Cpu& cpu, const ConvolutionGeometry& geometry,
                   bool weights_are_finite)
    : Plan(geometry), spec_(spec), weights_(weights), epilogue_(epilogue) {
  const bool skips = weights_are_finite && weights.can_skip_taps();
  live_rows_ = skips ? geometry.rows.live_taps() : Range{0, spec.rows.kernel};
  live_columns_ = skips ? geometry.columns.live_taps() : Range{0, spec.columns.kernel};
  const GemmKernels& kernels = weights.kernels();
  const Panels& panels = weights.panels();
  const auto passes_through = [](const Axis& axis) {
    return axis.kernel == 1 && axis.pad_before == 0 && axis.output == axis.input &&
           (axis.stride == 1 || axis.output == 1);
  };
  const size_t pixels = std::max<size_t>(geometry.output_pixels(), 1);
  is_pointwise_ = passes_through(geometry.rows) && passes_through(geometry.columns);
  writes_output_ = spec.output.dtype == CONVLET_F32 && weights.slices().size() == 1;
  const size_t row_bytes = std::min(spec.taps(), kMaxSliceTaps) * kernels.input_bytes;
  block_pixels_ =
      std::min({row_bytes * 8 * kBlockPixels <= 3 * cpu.l1_bytes ? 2 * kBlockPixels : kBlockPixels,
                pixels, kMaxPatchBytes / row_bytes});

  chunk_panels_ = pixels <= kFewPixels
                      ? kernels.one_row_panels
                      : kFinishVectors / std::gcd(kFinishVectors, kernels.panel_vectors);
  sums_stride_ =
      std::min(chunk_panels_ * panels.full_width() + kernels.lanes, panels.padded_columns()) *
      kSumBytes;
  lay_out_scratch();

  const double weight_bytes = static_cast<double>(weights.bytes());
  workload_.nanoseconds =
      direct_cycles({spec, geometry, cpu}, kernels, skips) / kCyclesPerNanosecond;
  channel_blocks_ = spec.groups * panels.count();
  efficient_cells_ = 2 * kBlockPixels;
  // Either way each thread reads all of one operand, and inputs may come from another core.
  splits_channels_first_ = weight_bytes > 4 * static_cast<double>(pixels * spec.input_channels() *
                                                                  kernels.input_bytes) &&
                           pixels < kBlockPixels;

  const bool one_row = pixels <= kFewPixels && panels.count() >= kernels.one_row_panels;
  std::snprintf(name_, sizeof name_, "%s/%zux%zu/%s",
                spec.rows.kernel * spec.columns.kernel == 1 ? "gemm" : "igemm",
                one_row ? 1 : std::min(pixels, panels.tile_rows(0)),
                one_row ? kernels.one_row_panels * panels.full_width() : panels.width(0),
                isa_name(kernels.target));
}

void GemmPlan::lay_out_scratch() {
  const GemmKernels& kernels = weights_.kernels();
  const Slice& largest = weights_.slices()[0];
  const size_t sums_bytes = block_pixels_ * sums_stride_;
  ScratchLayout layout;
  offsets_ = layout.add(4 * block_pixels_ * sizeof(size_t));
  segments_ = layout.add(largest.segments() * sizeof(Segment));
  // The last run is read to a whole step.
  patch_ = layout.add(block_pixels_ * largest.segments() * largest.run() * kernels.input_bytes +
                      kCacheLineBytes);
  if (!writes_output_) sums_ = layout.add(sums_bytes);
  if (weights_.slices().size() > 1) totals_ = layout.add(sums_bytes / kSumBytes * sizeof(double));
  if (weights_.ones(largest) != nullptr)
    row_sums_ = layout.add(block_pixels_ * kernels.lanes * kSumBytes);
  if (weights_.storage() != WeightStorage::kNative) {
    const Panels& panels = weights_.panels();
    expanded_ =
        layout.add(std::max(panels.width(0), panels.width(panels.count() - 1)) *
                   largest.segments() * largest.steps * kernels.depth * kernels.weight_bytes);
  }
  workload_.scratch_bytes = layout.bytes();
}

void GemmPlan::compute_box(const Box& box, Range channel_blocks, const ImageView& input,
                           const ImageView& output, std::byte* scratch) const {
  Worker(*this, geometry_, input, output, scratch).compute(box, channel_blocks);
}

void GemmPlan::compute(const Region& region, const ImageView& input, const ImageView& output,
                       std::byte* scratch) const {
  // A view of single pixels has no pixel stride, so a batch of them borrows the images'.
  const auto flattened = [&](ImageView view) {
    if (geometry_.columns.output == 1) {
      view.pixel_stride = geometry_.rows.output == 1 ? view.image_stride : view.row_stride;
    }
    return view;
  };
  if (is_pointwise_ && is_flat(flattened(input), geometry_) &&
      is_flat(flattened(output), geometry_)) {
    const size_t pixels = geometry_.output_pixels();
    const ConvolutionGeometry line{1, {{}, 1, 1}, {{}, pixels, pixels}};
    return Worker(*this, line, flattened(input), flattened(output), scratch)
        .compute({{0, 1}, {0, 1}, region.cells}, region.channel_blocks);
  }
  Worker worker(*this, geometry_, input, output, scratch);
  for_each_box(region.cells, [&](const Box& box) { worker.compute(box, region.channel_blocks); });
}

}  // namespace convlet
