#include "algorithms/depthwise_plan.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "algorithms/patch.h"
#include "base/memory.h"

namespace convlet {
namespace {

constexpr size_t kWidestBlock = kDepthwiseBlocks[0];
// In place, channels go in chunks of this many vectors, to bound the pixel of zeros.
constexpr size_t kInPlaceVectors = 256;

// One axis of the memory that a kernel reads: the input, or a patch, which has no padding.
struct GridAxis {
  static GridAxis of_patch(const PatchAxis& axis, size_t taps, size_t stride) {
    return {{{taps, axis.output_step, axis.tap_step, 0, 0}, axis.size, 0}, stride};
  }

  bool holds(int64_t position) const { return static_cast<uint64_t>(position) < axis.input; }
  bool holds(Range outputs) const {
    return holds(axis.position(outputs.begin)) &&
           holds(axis.position(outputs.end - 1, axis.kernel - 1));
  }

  Axis axis;
  size_t stride;  // in bytes
};

size_t shape_index(const Window& columns) {
  for (size_t i = 1; i < kDepthwiseShapeCount && columns.dilation == 1; ++i) {
    if (kDepthwiseShapes[i].width == columns.kernel && kDepthwiseShapes[i].stride == columns.stride)
      return i;
  }
  return 0;
}

// Runs the kernels over a rectangle of outputs. Blocks that touch no padding share a table of
// offsets, and each of the others gets its own.
class Sweep {
 public:
  // Room for one table.
  static size_t table_size(const ConvolutionSpec& spec) { return spec.taps() * kWidestBlock; }

  uintptr_t origin;
  GridAxis rows;
  GridAxis columns;
  size_t planes;
  size_t plane_bytes;
  uintptr_t zeros;
  size_t* tables;  // one for each block width and one more
  size_t table_stride;
  const DepthwiseKernels& kernels;

  // `call` has the weights, the channels and the output of the first pixel.
  void run(Range output_rows, Range output_columns, DepthwiseCall call) const {
    const size_t shape = shape_index(columns.axis);
    call.kernel_rows = planes * rows.axis.kernel * (shape == 0 ? columns.axis.kernel : 1);
    call.input_row_step = rows.axis.stride * rows.stride;
    call.rows = rows.holds(output_rows) && columns.holds(output_columns) ? output_rows.size() : 1;
    std::byte* const output = call.output;
    bool is_written[kDepthwiseBlockCount] = {};
    for (size_t y = output_rows.begin; y < output_rows.end; y += call.rows) {
      const bool row_is_inside = rows.holds({y, y + 1});
      size_t block = 0;
      for (size_t x = output_columns.begin; x < output_columns.end;) {
        while (kDepthwiseBlocks[block] > output_columns.end - x) ++block;
        const size_t outputs = kDepthwiseBlocks[block];
        size_t end = x + outputs;
        call.blocks = 1;
        call.input = origin + static_cast<size_t>(rows.axis.position(y)) * rows.stride +
                     static_cast<size_t>(columns.axis.position(x)) * columns.stride;
        const bool is_inside = row_is_inside && columns.holds({x, end});
        while (is_inside && end + outputs <= output_columns.end &&
               columns.holds({end, end + outputs})) {
          end += outputs;
          ++call.blocks;
        }
        size_t* table = tables + (is_inside ? block : kDepthwiseBlockCount) * table_stride;
        if (!is_inside || !std::exchange(is_written[block], true)) {
          write_table(y, x, outputs, shape, zeros - call.input, table);
        }
        call.offsets = table;
        call.input_block_step = outputs * columns.axis.stride * columns.stride;
        call.output = output + (y - output_rows.begin) * call.output_row_step +
                      (x - output_columns.begin) * call.output_pixel_stride;
        kernels.kernels[shape][block](call);
        x = end;
      }
    }
  }

 private:
  void write_table(size_t y, size_t x, size_t outputs, size_t shape, size_t padding,
                   size_t* __restrict table) const {
    const Axis& across = columns.axis;
    const size_t runs = shape == 0 ? across.kernel : 1;
    const size_t span = shape == 0 ? outputs : (outputs - 1) * across.stride + across.kernel;
    const size_t step = shape == 0 ? across.stride : 1;
    for (size_t plane = 0; plane < planes; ++plane) {
      for (size_t tap = 0; tap < rows.axis.kernel; ++tap) {
        const uint64_t width = rows.holds(rows.axis.position(y, tap)) ? across.input : 0;
        const size_t row = plane * plane_bytes + tap * rows.axis.dilation * rows.stride;
        for (size_t run = 0; run < runs; ++run) {
          auto position = static_cast<uint64_t>(across.position(x, run));
          size_t offset = row + run * across.dilation * columns.stride;
          for (size_t i = 0; i < span; ++i, position += step, offset += step * columns.stride) {
            *table++ = position < width ? offset : padding;
          }
        }
      }
    }
  }
};

}  // namespace

DepthwisePlan::DepthwisePlan(const ConvolutionSpec& spec, const DepthwiseWeights& weights,
                             const Epilogue& epilogue, const Cpu& cpu,
                             const ConvolutionGeometry& geometry)
    : Plan(geometry),
      spec_(spec),
      weights_(weights),
      epilogue_(epilogue),
      operand_rows_(geometry.rows) {
  const DepthwiseKernels& kernels = weights.kernels();
  operand_rows_.kernel = weights.operand_rows();
  operand_rows_.dilation *= kernels.depth;

  ScratchLayout layout;
  tables_ = layout.add((kDepthwiseBlockCount + 1) * Sweep::table_size(spec) * sizeof(size_t));
  if (weights.in_place()) {
    // A partial last vector needs a whole one before it, so no chunk is of one.
    chunk_vectors_ = std::min(weights.vectors(), kInPlaceVectors + 1);
    zeros_ = layout.add(chunk_vectors_ * kernels.lanes * sizeof(float));
  } else {
    choose_blocks(cpu);
    const size_t channels = chunk_vectors_ * kernels.lanes;
    const size_t bytes = patch_pixels(block_rows_, block_columns_) * kernels.operand_bytes;
    // Spreading loads a vector from each plane's first input.
    patch_ = layout.add(
        bytes * (channels + (weights.spreads() ? spec.group_inputs * chunk_vectors_ : 0)) +
        kCacheLineBytes);
    if (weights.spreads()) planes_ = layout.add(bytes * channels * spec.group_inputs);
    sums_ = layout.add(block_rows_ * block_columns_ * channels * kSumBytes);
    output_offsets_ = layout.add(block_rows_ * block_columns_ * sizeof(size_t));
  }
  workload_.scratch_bytes = layout.bytes();
  workload_.nanoseconds = static_cast<double>(geometry.output_pixels()) *
                          static_cast<double>(weights.vectors()) *
                          (static_cast<double>(spec.taps()) / 2 + 2) / kCyclesPerNanosecond;
  efficient_cells_ = 4 * std::clamp<size_t>(geometry.columns.output, 1, 128);
  std::snprintf(name_, sizeof name_, "%s/%zux%zu/%s", spec.taps() == 1 ? "vmulcaddc" : "depthwise",
                kWidestBlock, kernels.lanes, isa_name(kernels.target));
}

size_t DepthwisePlan::patch_pixels(size_t rows, size_t columns) const {
  return PatchAxis::of(operand_rows_, rows).size * PatchAxis::of(geometry_.columns, columns).size;
}

// The largest squarish block whose patch and sums stay near the core.
void DepthwisePlan::choose_blocks(const Cpu& cpu) {
  const DepthwiseKernels& kernels = weights_.kernels();
  const size_t height = std::max<size_t>(geometry_.rows.output, 1);
  const size_t width = std::max<size_t>(geometry_.columns.output, 1);
  const size_t planes = spec_.group_inputs + (weights_.spreads() ? 1 : 0);
  const auto fits = [&](size_t rows, size_t columns, size_t vectors) {
    return (patch_pixels(rows, columns) * planes * kernels.operand_bytes +
            rows * columns * kSumBytes) *
               vectors * kernels.lanes <=
           std::max(cpu.l1_bytes, cpu.l2_bytes / 6);
  };
  block_rows_ = std::min(height, kWidestBlock);
  block_columns_ = std::min(width, kWidestBlock);
  // Four vectors of sums pack into one of bytes.
  chunk_vectors_ = std::min<size_t>(weights_.vectors(), 4);
  if (patch_pixels(block_rows_, block_columns_) * planes * chunk_vectors_ * kCacheLineBytes >
      1 << 20) {
    block_rows_ = chunk_vectors_ = 1;
  }
  for (bool grew = true; grew;) {
    const size_t columns = std::min(width, 2 * block_columns_);
    const bool widens = columns > block_columns_ && fits(block_rows_, columns, chunk_vectors_);
    if (widens) block_columns_ = columns;
    const size_t rows = std::min(height, 2 * block_rows_);
    const bool deepens = rows > block_rows_ && fits(rows, block_columns_, chunk_vectors_);
    if (deepens) block_rows_ = rows;
    grew = widens || deepens;
  }
}

Range DepthwisePlan::inputs_of(Range outputs) const {
  if (!weights_.spreads()) return outputs;
  return {outputs.begin / spec_.group_outputs * spec_.group_inputs,
          divide_up(outputs.end, spec_.group_outputs) * spec_.group_inputs};
}

void DepthwisePlan::compute(const Region& region, const ImageView& input, const ImageView& output,
                            std::byte* scratch) const {
  if (weights_.in_place()) {
    std::memset(scratch + zeros_, 0, chunk_vectors_ * weights_.kernels().lanes * sizeof(float));
  }
  for_each_box(region.cells, [&](const Box& box) {
    for (size_t image = box.images.begin; image < box.images.end; ++image) {
      if (weights_.in_place()) {
        compute_in_place(image, box, input, output, scratch);
        continue;
      }
      const size_t rows = even_block(box.rows.size(), block_rows_);
      for (size_t y = box.rows.begin; y < box.rows.end; y += rows) {
        for (size_t x = box.columns.begin; x < box.columns.end; x += block_columns_) {
          compute_staged(image, box.rows.block(y, rows), box.columns.block(x, block_columns_),
                         input, output, scratch);
        }
      }
    }
  });
}

void DepthwisePlan::compute_in_place(size_t image, const Box& box, const ImageView& input,
                                     const ImageView& output, std::byte* scratch) const {
  const size_t lanes = weights_.kernels().lanes;
  for (size_t vector = 0; vector < weights_.vectors();) {
    const size_t left = weights_.vectors() - vector;
    const size_t vectors = left <= chunk_vectors_ ? left : kInPlaceVectors;
    const Range chunk = channels({}).block(vector * lanes, vectors * lanes);
    DepthwiseCall call{};
    weights_.select(vector, call);
    call.channels = chunk.size();
    call.output = output.at(image, box.rows.begin, box.columns.begin) + chunk.begin * sizeof(float);
    call.output_pixel_stride = output.pixel_stride;
    call.output_row_step = output.row_stride;
    call.clamp = epilogue_.clamp();
    const Sweep sweep{input.address_of(image, 0, 0) + chunk.begin * sizeof(float),
                      {geometry_.rows, input.row_stride},
                      {geometry_.columns, input.pixel_stride},
                      1,
                      0,
                      reinterpret_cast<uintptr_t>(scratch + zeros_),
                      reinterpret_cast<size_t*>(scratch + tables_),
                      Sweep::table_size(spec_),
                      weights_.kernels()};
    sweep.run(box.rows, box.columns, call);
    vector += vectors;
  }
}

void DepthwisePlan::compute_staged(size_t image, Range rows, Range columns, const ImageView& input,
                                   const ImageView& output, std::byte* scratch) const {
  const DepthwiseKernels& kernels = weights_.kernels();
  auto* const output_offsets = reinterpret_cast<size_t*>(scratch + output_offsets_);
  for (size_t y = 0; y < rows.size(); ++y) {
    for (size_t x = 0; x < columns.size(); ++x) {
      output_offsets[y * columns.size() + x] = y * output.row_stride + x * output.pixel_stride;
    }
  }
  Patch patch{PatchAxis::of(operand_rows_, rows.size()),
              PatchAxis::of(geometry_.columns, columns.size()), 0};
  for (size_t vector = 0; vector < weights_.vectors(); vector += chunk_vectors_) {
    const size_t vectors = std::min(chunk_vectors_, weights_.vectors() - vector);
    const Range chunk = channels({}).block(vector * kernels.lanes, vectors * kernels.lanes);
    const Range inputs = inputs_of(chunk);
    const size_t operands_bytes = vectors * kernels.lanes * kernels.operand_bytes;
    patch.pixel_bytes = weights_.spreads() ? inputs.size() * kernels.operand_bytes : operands_bytes;
    std::byte* operands = scratch + patch_;
    stage_patch(patch, weights_.input_format(), geometry_, input,
                {image, geometry_.rows.position(rows.begin),
                 geometry_.columns.position(columns.begin), inputs},
                operands);
    if (weights_.spreads()) {
      SpreadCall spread{operands,
                        patch.pixel_bytes,
                        scratch + planes_,
                        patch.rows.size * patch.columns.size,
                        spec_.group_inputs,
                        vectors,
                        nullptr,
                        nullptr};
      weights_.select(vector, spread);
      kernels.spread(spread);
      operands = spread.destination;
      patch.pixel_bytes = operands_bytes;
    }

    DepthwiseCall call{};
    weights_.select(vector, call);
    call.channels = vectors * kernels.lanes;
    call.output = scratch + sums_;
    call.output_pixel_stride = call.channels * kSumBytes;
    call.output_row_step = columns.size() * call.output_pixel_stride;
    const Sweep sweep{
        reinterpret_cast<uintptr_t>(operands),
        GridAxis::of_patch(patch.rows, operand_rows_.kernel, patch.row_bytes()),
        GridAxis::of_patch(patch.columns, geometry_.columns.kernel, patch.pixel_bytes),
        spec_.group_inputs,
        patch.bytes(),
        0,
        reinterpret_cast<size_t*>(scratch + tables_),
        Sweep::table_size(spec_),
        kernels};
    sweep.run({0, rows.size()}, {0, columns.size()}, call);
    epilogue_.finish({call.output, call.output_pixel_stride, rows.size() * columns.size(),
                      chunk.begin, chunk.size(),
                      output.at(image, rows.begin, columns.begin) +
                          chunk.begin * element_bytes(spec_.output.dtype),
                      output_offsets});
  }
}

}  // namespace convlet
