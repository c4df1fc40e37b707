#include "algorithms/depthwise_plan.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "algorithms/depthwise_sweep.h"
#include "algorithms/patch.h"
#include "base/memory.h"

namespace convlet {
namespace {

constexpr size_t kWidestBlock = kDepthwiseBlocks[0];
// In place, channels go in chunks only to bound the pixel of zeros.
constexpr size_t kInPlaceVectors = 256;
constexpr size_t kMaxStagedBytes = 1 << 20;

}  // namespace

DepthwisePlan::DepthwisePlan(const ConvolutionSpec& spec, const DepthwiseWeights& weights,
                             const Epilogue& epilogue, const Cpu& cpu,
                             const ConvolutionGeometry& geometry)
    : Plan(geometry),
      spec_(spec),
      weights_(weights),
      kernels_(weights.kernels()),
      epilogue_(epilogue),
      operand_rows_(geometry.rows) {
  operand_rows_.kernel = weights.operand_rows();
  operand_rows_.dilation *= kernels_.depth;

  ScratchLayout layout;
  tables_ = layout.add(DepthwiseSweep::tables_bytes(spec.taps()));
  if (weights.in_place()) {
    chunk_vectors_ = std::min(weights.vectors(), kInPlaceVectors);
    zeros_ = layout.add(chunk_vectors_ * kernels_.lanes * sizeof(float));
  } else {
    choose_blocks(cpu);
    const Patch patch = patch_for(block_rows_, block_columns_);
    const size_t channels = chunk_vectors_ * kernels_.lanes;
    const size_t channel_bytes = patch.rows.size * patch.columns.size * kernels_.operand_bytes;
    // Each vector of a spread has its inputs within a vector, and loads one from each plane's
    // first.
    const size_t inputs =
        weights.fold() > 1
            ? spec.groups
            : channels + (weights.spreads() ? spec.group_inputs * chunk_vectors_ : 0);
    patch_ = layout.add(channel_bytes * inputs + kCacheLineBytes);
    if (weights.spreads()) planes_ = layout.add(channel_bytes * channels * spec.group_inputs);
    sums_ = layout.add(block_rows_ * block_columns_ * channels * kSumBytes + kCacheLineBytes);
    output_offsets_ =
        layout.add(std::max(block_rows_, weights.fold()) * block_columns_ * sizeof(size_t));
  }
  workload_.scratch_bytes = layout.bytes();
  workload_.nanoseconds = static_cast<double>(geometry.output_pixels()) /
                          static_cast<double>(weights.fold()) *
                          static_cast<double>(weights.vectors()) *
                          (static_cast<double>(spec.taps()) / 2 + 2) / kCyclesPerNanosecond;
  if (weights.fold() == 1)
    channel_blocks_ = std::max<size_t>(weights.vectors() / kFinishVectors, 1);
  efficient_cells_ = kWidestBlock * std::clamp<size_t>(geometry.columns.output, 1, 128);
  // Few rows cut badly, and the GEMMs around such a layer are split by channel too.
  splits_channels_first_ =
      geometry.images * geometry.rows.output < 2 * kWidestBlock && channel_blocks_ >= 4;
  std::snprintf(name_, sizeof name_, "%s/%zux%zu/%s", spec.taps() == 1 ? "vmulcaddc" : "depthwise",
                kWidestBlock, kernels_.lanes, isa_name(kernels_.target));
}

// A folded patch is dense, and its windows step over whole folds.
Patch DepthwisePlan::patch_for(size_t rows, size_t columns) const {
  Patch patch{PatchAxis::of(operand_rows_, rows), {}, 0};
  if (const size_t fold = weights_.fold(); fold > 1) {
    patch.columns = PatchAxis::consecutive(columns * fold +
                                           static_cast<size_t>(geometry_.columns.extent()) - 1);
    patch.columns.output_step = fold;
    patch.columns.tap_step = geometry_.columns.dilation;
  } else {
    patch.columns = PatchAxis::of(geometry_.columns, columns);
  }
  return patch;
}

size_t DepthwisePlan::staged_bytes(size_t rows, size_t columns, size_t vectors) const {
  const Patch patch = patch_for(rows, columns);
  const size_t planes = spec_.group_inputs + (weights_.spreads() ? 1 : 0);
  const size_t pixels = patch.rows.size * divide_up(patch.columns.size, weights_.fold());
  return (pixels * planes * kernels_.operand_bytes + rows * columns * kSumBytes) * vectors *
         kernels_.lanes;
}

// The largest block that stays near the core. Channels grow first, as whole pixels stream best.
void DepthwisePlan::choose_blocks(const Cpu& cpu) {
  const size_t height = std::max<size_t>(geometry_.rows.output, 1);
  const size_t width = std::max<size_t>(divide_up(geometry_.columns.output, weights_.fold()), 1);
  const bool is_folded = weights_.fold() > 1;
  // Overlap between blocks costs more than leaving the first level, unless there is little of it.
  const bool has_overlap = geometry_.rows.kernel > geometry_.rows.stride && spec_.group_inputs == 1;
  const size_t budget = has_overlap ? std::max(cpu.l1_bytes, cpu.l2_bytes / 6) : cpu.l1_bytes;
  block_rows_ = std::min(height, geometry_.rows.kernel == 1 ? 1 : kWidestBlock);
  block_columns_ = std::min(width, kWidestBlock);
  chunk_vectors_ = is_folded ? weights_.vectors() : std::min(weights_.vectors(), kFinishVectors);
  const auto bytes = [&] { return staged_bytes(block_rows_, block_columns_, chunk_vectors_); };
  if (!is_folded && bytes() > budget && spec_.group_inputs > 1) chunk_vectors_ = 1;
  if (bytes() > kMaxStagedBytes) block_rows_ = 1;
  if (bytes() > kMaxStagedBytes) (is_folded ? block_columns_ : chunk_vectors_) = 1;

  const auto grow = [&](size_t& size, size_t limit) {
    const size_t before = std::exchange(size, std::min(2 * size, limit));
    if (size != before && bytes() <= budget) return true;
    size = before;
    return false;
  };
  while (grow(chunk_vectors_, weights_.vectors())) continue;
  for (bool grew = true; grew;) {
    grew = grow(block_columns_, width);
    grew |= grow(block_rows_, height);
  }
}

// The last block takes the odd vectors: in place, a partial one needs a whole one before it.
Range DepthwisePlan::vectors_of(Range channel_blocks) const {
  return {channel_blocks.begin * kFinishVectors, channel_blocks.end == channel_blocks_
                                                     ? weights_.vectors()
                                                     : channel_blocks.end * kFinishVectors};
}

Range DepthwisePlan::channels_in(Range vectors) const {
  return {vectors.begin * kernels_.lanes,
          std::min(vectors.end * kernels_.lanes, spec_.output_channels())};
}

Range DepthwisePlan::channels(Range channel_blocks) const {
  return channels_in(vectors_of(channel_blocks));
}

Range DepthwisePlan::inputs_of(Range outputs) const {
  if (!weights_.spreads()) return outputs;
  return {outputs.begin / spec_.group_outputs * spec_.group_inputs,
          divide_up(outputs.end, spec_.group_outputs) * spec_.group_inputs};
}

void DepthwisePlan::compute(const Region& region, const ImageView& input, const ImageView& output,
                            std::byte* scratch) const {
  const Range vectors = vectors_of(region.channel_blocks);
  if (weights_.in_place())
    std::memset(scratch + zeros_, 0, chunk_vectors_ * kernels_.lanes * sizeof(float));
  for_each_box(region.cells, [&](const Box& box) {
    for (size_t image = box.images.begin; image < box.images.end; ++image) {
      if (weights_.in_place()) {
        compute_in_place({image, box.rows, box.columns, input, output, scratch}, vectors);
        continue;
      }
      const size_t rows = even_block(box.rows.size(), block_rows_);
      const size_t columns = block_columns_ * weights_.fold();
      for (size_t y = box.rows.begin; y < box.rows.end; y += rows) {
        for (size_t x = box.columns.begin; x < box.columns.end; x += columns) {
          compute_staged({image, box.rows.block(y, rows), box.columns.block(x, columns), input,
                          output, scratch},
                         vectors);
        }
      }
    }
  });
}

void DepthwisePlan::compute_in_place(const Block& block, Range vectors) const {
  const size_t parts = divide_up(vectors.size(), chunk_vectors_);
  for (size_t part = 0; part < parts; ++part) {
    const Range share = even_part(vectors.size(), parts, part);
    const Range chunk = channels_in({vectors.begin + share.begin, vectors.begin + share.end});
    const size_t offset = chunk.begin * sizeof(float);
    DepthwiseCall call{};
    weights_.select(vectors.begin + share.begin, call);
    call.channels = chunk.size();
    call.output = block.output.at(block.image, block.rows.begin, block.columns.begin) + offset;
    call.output_pixel_stride = block.output.pixel_stride;
    call.output_row_step = block.output.row_stride;
    call.clamp = epilogue_.clamp();
    const DepthwiseSweep sweep{.kernels = kernels_,
                               .tables = block.scratch + tables_,
                               .origin = block.input.address_of(block.image, 0, 0) + offset,
                               .rows = {geometry_.rows, block.input.row_stride},
                               .columns = {geometry_.columns, block.input.pixel_stride},
                               .zeros = reinterpret_cast<uintptr_t>(block.scratch + zeros_)};
    sweep.run(block.rows, block.columns, call);
  }
}

void DepthwisePlan::compute_staged(const Block& block, Range vectors) const {
  const bool is_folded = weights_.fold() > 1;
  const size_t rows = block.rows.size();
  const size_t columns = divide_up(block.columns.size(), weights_.fold());
  auto* const output_offsets = reinterpret_cast<size_t*>(block.scratch + output_offsets_);
  if (!is_folded) {
    Lattice{{1, rows, columns}, {0, block.output.row_stride, block.output.pixel_stride}}.write(
        output_offsets);
  }
  // Pairs of rows and folds of columns go past the windows, where a view may hold nothing.
  ConvolutionGeometry reached = geometry_;
  reached.rows.input = geometry_.rows.inputs_of(block.rows).end;
  reached.columns.input = geometry_.columns.inputs_of(block.columns).end;
  Patch patch = patch_for(rows, columns);
  for (size_t vector = vectors.begin; vector < vectors.end; vector += chunk_vectors_) {
    const Range chunk = vectors.block(vector, chunk_vectors_);
    const Range outputs = channels_in(chunk);
    const Range inputs = inputs_of(outputs);
    const size_t lanes = chunk.size() * kernels_.lanes;
    patch.pixel_bytes =
        (is_folded || weights_.spreads() ? inputs.size() : lanes) * kernels_.operand_bytes;
    std::byte* operands = block.scratch + patch_;
    stage_patch(patch, weights_.input_format(), reached, block.input,
                {block.image, geometry_.rows.position(block.rows.begin),
                 geometry_.columns.position(block.columns.begin), inputs},
                operands);
    if (weights_.spreads()) {
      SpreadCall spread{operands,
                        patch.pixel_bytes,
                        block.scratch + planes_,
                        patch.rows.size * patch.columns.size,
                        spec_.group_inputs,
                        chunk.size(),
                        nullptr,
                        nullptr};
      weights_.select(vector, spread);
      kernels_.spread(spread);
      operands = spread.destination;
      patch.pixel_bytes = lanes * kernels_.operand_bytes;
    }

    DepthwiseCall call{};
    weights_.select(vector, call);
    call.channels = lanes;
    call.output = block.scratch + sums_;
    call.output_pixel_stride = lanes * kSumBytes;
    call.output_row_step = columns * call.output_pixel_stride;
    const DepthwiseSweep sweep{
        .kernels = kernels_,
        .tables = block.scratch + tables_,
        .origin = reinterpret_cast<uintptr_t>(operands),
        .rows = GridAxis::of_patch(patch.rows, operand_rows_.kernel, patch.row_bytes()),
        .columns = GridAxis::of_patch(patch.columns, geometry_.columns.kernel, patch.pixel_bytes),
        .planes = spec_.group_inputs,
        .plane_bytes = patch.bytes()};
    sweep.run({0, rows}, {0, columns}, call);
    if (is_folded) return finish_folded(block, call);
    epilogue_.finish({call.output, call.output_pixel_stride, rows * columns, outputs.begin,
                      outputs.size(),
                      block.output.at(block.image, block.rows.begin, block.columns.begin) +
                          outputs.begin * element_bytes(spec_.output.dtype),
                      output_offsets});
  }
}

// Whole folds where the output's pixels are adjacent too, and otherwise pixel by pixel.
void DepthwisePlan::finish_folded(const Block& block, const DepthwiseCall& call) const {
  const ImageView& output = block.output;
  const size_t channels = spec_.groups;
  const size_t pixels =
      output.pixel_stride == channels * element_bytes(spec_.output.dtype) ? weights_.fold() : 1;
  const size_t whole = block.columns.size() / pixels;
  const size_t rest = block.columns.size() % pixels;
  const size_t stride = pixels * channels * kSumBytes;
  auto* const offsets = reinterpret_cast<size_t*>(block.scratch + output_offsets_);
  Lattice::line(std::max<size_t>(whole, 1), pixels * output.pixel_stride).write(offsets);
  std::byte* sums = call.output;
  for (size_t y = block.rows.begin; y < block.rows.end; ++y, sums += call.output_row_step) {
    epilogue_.finish({sums, stride, whole, 0, pixels * channels,
                      output.at(block.image, y, block.columns.begin), offsets});
    if (rest == 0) continue;
    epilogue_.finish({sums + whole * stride, stride, 1, 0, rest * channels,
                      output.at(block.image, y, block.columns.end - rest), offsets});
  }
}

}  // namespace convlet
