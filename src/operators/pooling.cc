#include "operators/pooling.h"

#include <algorithm>
#include <optional>

#include "algorithms/image_rows.h"
#include "kernels/pooling_contract.h"
#include "operators/unary.h"
#include "spec/quantization.h"

namespace convlet {
namespace {

uint8_t flip_of(const convlet_type& type) { return type.dtype == CONVLET_QS8 ? 0x80 : 0; }

PoolingParameters parameters_of(const PoolingSpec& spec) {
  if (is_float(spec.input.dtype)) {
    return {static_cast<float>(spec.output_min), static_cast<float>(spec.output_max), 0, 0, 0, 0};
  }
  const IntegerRange clamp = stored_clamp(spec.output, spec.output_min, spec.output_max);
  const uint8_t input_flip = flip_of(spec.input);
  const uint8_t output_flip = flip_of(spec.output);
  return {static_cast<float>(clamp.min + output_flip),
          static_cast<float>(clamp.max + output_flip),
          spec.input.zero_point + input_flip,
          spec.output.zero_point + output_flip,
          input_flip,
          output_flip};
}

class Pooling final : public Operator {
 public:
  Pooling(const Context& context, const PoolingSpec& spec)
      : Operator(context, {&spec.input, 1}, {&spec.output, 1}),
        spec_(spec),
        element_bytes_(element_bytes(spec.input.dtype)),
        parameters_(parameters_of(spec)),
        column_groups_(context.allocator) {
    const auto& kernels = best_kernels<PoolingKernels>(context.cpu);
    target_ = kernels.target;
    pool_ = (element_bytes_ == 4   ? kernels.floats
             : element_bytes_ == 2 ? kernels.halves
                                   : kernels.bytes)[spec.kind];
    if (spec.kind == CONVLET_POOLING_MAX && !same_type(spec.input, spec.output)) {
      requantizer_.emplace(context.cpu, UnarySpec{.input = spec.input,
                                                  .output = spec.output,
                                                  .output_min = spec.output_min,
                                                  .output_max = spec.output_max});
      parameters_.min = 0;
      parameters_.max = UINT8_MAX;
    }
  }

  Owned<Operator> clone() const override { return make_owned<Pooling>(context().allocator, *this); }
  size_t workspace_bytes(size_t threads) const override {
    return workload_.workspace_bytes(threads);
  }

  void run(const convlet_input* sources, const convlet_output* destinations,
           const Resources& resources) const override {
    const Layout from = input_layout(0, sources->strides);
    const Layout to = output_layout(0, destinations->strides);
    const size_t* dims = outputs()[0].shape.dims;
    run_image_rows(resources, workload_, dims[0], dims[1], [&](const ImageRows& piece, std::byte*) {
      Range columns = {0, dims[2]};
      Range channels = {0, dims[3]};
      if (dims[2] >= piece.parts) {
        columns = even_part(dims[2], piece.parts, piece.part);
      } else {
        channels = even_part(dims[3], piece.parts, piece.part, kCacheLineBytes / element_bytes_);
        if (channels.size() == 0) return;
      }
      const size_t offset = channels.begin * element_bytes_;
      const auto* input =
          static_cast<const std::byte*>(sources->data) + piece.image * from.stride(0) + offset;
      auto* output =
          static_cast<std::byte*>(destinations->data) + piece.image * to.stride(0) + offset;
      for (size_t row = piece.rows.begin; row < piece.rows.end; ++row) {
        pool_row(input, from, output + row * to.stride(1), to.stride(2), row, columns,
                 channels.size());
      }
    });
  }

 private:
  // Neighbouring output columns whose windows have one shape.
  struct ColumnGroup {
    Range outputs;
    PoolingTaps taps;  // of the first
  };

  void plan() override {
    const Shape& input = inputs()[0].shape;
    geometry_ = place_pooling(spec_, input);
    const auto& [rows, columns] = geometry_;
    set_output_shape(0, {4, {input.dims[0], rows.output, columns.output, input.dims[3]}});
    const size_t elements = element_count(outputs()[0].shape);
    column_groups_.clear();
    for (size_t x = 0; elements != 0 && x < columns.output; ++x) add_column(x);

    const double taps = static_cast<double>(std::min(rows.kernel, rows.input)) *
                        static_cast<double>(std::min(columns.kernel, columns.input));
    const size_t pixels = elements / std::max<size_t>(input.dims[3], 1);
    workload_.nanoseconds =
        kNanosecondsPerByte * (taps + 1) * static_cast<double>(pixels) *
        static_cast<double>(round_up(input.dims[3] * element_bytes_, kCacheLineBytes));
    set_kernel_name("%s/%s_pooling/%s", dtype_name(spec_.input.dtype),
                    spec_.kind == CONVLET_POOLING_MAX ? "max" : "average", isa_name(target_));
  }

  void add_column(size_t x) {
    const PoolingTaps taps = pooling_taps(spec_, geometry_.columns, x);
    if (!column_groups_.empty()) {
      ColumnGroup& last = column_groups_.back();
      if (taps.count == last.taps.count && taps.divisor == last.taps.divisor &&
          taps.first == last.taps.first + last.outputs.size() * geometry_.columns.stride) {
        ++last.outputs.end;
        return;
      }
    }
    column_groups_.push_back({{x, x + 1}, taps});
  }

  float normalizer(double divisor) const {
    if (element_bytes_ != 1) return static_cast<float>(divisor);
    return float_multiplier(spec_.input.scale / (spec_.output.scale * divisor));
  }

  // `image` and `output`, the row's first pixel, start at the first of the channels.
  void pool_row(const std::byte* image, const Layout& from, std::byte* output, size_t output_stride,
                size_t row, Range columns, size_t channels) const {
    const PoolingTaps rows = pooling_taps(spec_, geometry_.rows, row);
    const size_t window_stride = geometry_.columns.stride * from.stride(2);
    const bool prefetches = inputs()[0].dense_bytes > context().cpu.l2_bytes &&
                            from.stride(2) == channels * element_bytes_ &&
                            geometry_.columns.stride < geometry_.columns.kernel && !spec_.global;
    for (const auto& [outputs, taps] : column_groups_) {
      const Range pixels = {std::max(outputs.begin, columns.begin),
                            std::min(outputs.end, columns.end)};
      if (pixels.begin >= pixels.end) continue;
      pool_({.input = image + rows.first * from.stride(1) + taps.first * from.stride(2) +
                      (pixels.begin - outputs.begin) * window_stride,
             .output = output + pixels.begin * output_stride,
             .pixels = pixels.size(),
             .channels = channels,
             .window_stride = window_stride,
             .output_stride = output_stride,
             .tap_rows = rows.count,
             .tap_columns = taps.count,
             .tap_row_stride = geometry_.rows.dilation * from.stride(1),
             .tap_column_stride = geometry_.columns.dilation * from.stride(2),
             .normalizer =
                 normalizer(static_cast<double>(rows.divisor) * static_cast<double>(taps.divisor)),
             .prefetched_rows = prefetches ? std::min(rows.count, geometry_.rows.stride) : 0},
            parameters_);
    }
    if (requantizer_) {
      std::byte* first = output + columns.begin * output_stride;
      requantizer_->apply({first, output_stride, first, output_stride, columns.size(), channels});
    }
  }

  PoolingSpec spec_;
  size_t element_bytes_;
  PoolingParameters parameters_;
  PoolingKernels::Pool pool_;
  Target target_;
  // Requantizing keeps the order of values, so it can follow a maximum.
  std::optional<UnaryFunction> requantizer_;

  PoolingGeometry geometry_;
  Vector<ColumnGroup> column_groups_;
  Workload workload_;
};

}  // namespace

Owned<Operator> make_pooling(const Context& context, const PoolingSpec& spec) {
  return make_owned<Pooling>(context.allocator, context, spec);
}

}  // namespace convlet
