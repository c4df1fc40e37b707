#include "algorithms/gemm_weights.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "algorithms/weight_source.h"

namespace convlet {
namespace {

const GemmKernels& kernels_for(const Cpu& cpu, const ConvolutionSpec& spec) {
  if (!spec.quantized()) return best_kernels<FloatKernels>(cpu).gemm;
  const auto& kernels = best_kernels<IntegerProductKernels>(cpu);
  return kernels.byte_gemm.depth != 0 ? kernels.byte_gemm : kernels.word_gemm;
}

// Whether every weight less its zero point is an int8.
template <class Source>
bool fits_bytes(const CheckedConvolution& layer, int32_t middle) {
  for (size_t output = 0; output < layer.spec.output_channels(); ++output) {
    const int32_t zero_point = layer.weight_zero_point(output);
    if (zero_point == middle) continue;
    auto least = static_cast<Source>(zero_point);
    auto most = least;
    for_each_weight<Source>(layer, output, [&](Source weight) {
      least = std::min(least, weight);
      most = std::max(most, weight);
    });
    if (least - zero_point < INT8_MIN || most - zero_point > INT8_MAX) return false;
  }
  return true;
}

// Copies one segment of a slice for one output, less `offset` if it is of integers.
template <class Source, class Stored>
void gather_run(const ConvolutionArrays& arrays, const Slice& slice, size_t output, size_t row,
                size_t column, int32_t offset, Stored* __restrict run) {
  const auto stored = [&](Source weight) {
    if constexpr (std::is_integral_v<Source>) {
      return static_cast<Stored>(weight - offset);
    } else {
      return weight;
    }
  };
  const auto channels = static_cast<ptrdiff_t>(slice.channels.size());
  const ptrdiff_t stride = arrays.strides.input;
  for (size_t x = column; x < column + slice.segment_columns; ++x, run += channels) {
    const Source* first = weight_at<Source>(arrays, output, row, x, slice.channels.begin);
    if (stride == 1) {  // so that it vectorizes
      for (ptrdiff_t c = 0; c < channels; ++c) run[c] = stored(first[c]);
    } else {
      for (ptrdiff_t c = 0; c < channels; ++c) run[c] = stored(first[c * stride]);
    }
  }
}

template <size_t kBytes>
void scatter_operands(const void* run, size_t steps, std::byte* first, size_t stride) {
  for (size_t step = 0; step < steps; ++step) {
    std::memcpy(first + step * stride, static_cast<const std::byte*>(run) + step * kBytes, kBytes);
  }
}

void scatter(const void* run, size_t steps, size_t operand_bytes, std::byte* first, size_t stride) {
  (operand_bytes == 1   ? scatter_operands<1>
   : operand_bytes == 2 ? scatter_operands<2>
   : operand_bytes == 4 ? scatter_operands<4>
                        : scatter_operands<8>)(run, steps, first, stride);
}

}  // namespace

GemmWeights::GemmWeights(const Context& context, const CheckedConvolution& layer,
                         const Epilogue& epilogue)
    : kernels_(kernels_for(context.cpu, layer.spec)),
      input_format_((!layer.spec.quantized() ? InputFormat::floats
                     : kernels_.input_bytes == 1
                         ? InputFormat::bytes
                         : InputFormat::words)(context.cpu, layer.spec.input)),
      groups_(layer.spec.groups),
      group_outputs_(layer.spec.group_outputs),
      panels_(kernels_, group_outputs_),
      slices_(context.allocator),
      initial_(context.allocator),
      scales_(context.allocator),
      zero_points_(context.allocator),

      ones_(context.allocator) {
  choose_storage(layer, context.cpu.l2_bytes / 8);
  cut_slices(layer.spec);
  packed_ = make_buffer(context.allocator, checked_multiply(groups_, group_bytes_, "weights"));
  initial_.resize(slices_.size() * layer.spec.output_channels() + kSpareChannels);
  std::copy_n(epilogue.bias(), layer.spec.output_channels(), initial_.begin());
  with_weight_type(layer.spec, [&]<class Source>(Source) {
    if constexpr (!std::is_integral_v<Source>) {
      pack<Source, Source>(layer);
    } else if (stored_bytes() == 1) {
      pack<Source, int8_t>(layer);
    } else {
      pack<Source, int16_t>(layer);
    }
  });
  if (layer.spec.quantized() && !zero_points_.empty()) pack_ones();
}

// Weights stay as narrow as they came, except that few enough bytes become words once, here.
void GemmWeights::choose_storage(const CheckedConvolution& layer, size_t small_bytes) {
  const ConvolutionSpec& spec = layer.spec;
  if (spec.weight_type.dtype == CONVLET_F16) storage_ = WeightStorage::kHalf;
  if (!is_quantized(spec.weight_type.dtype)) return;

  const size_t channels = spec.output_channels();
  const int32_t middle = spec.weight_type.dtype == CONVLET_QU8 ? 128 : 0;
  const auto fits = [&] {
    return (middle != 0 ? fits_bytes<uint8_t> : fits_bytes<int8_t>)(layer, middle);
  };
  if (kernels_.weight_bytes == sizeof(int16_t)) {
    if (channels * spec.taps() > small_bytes && fits()) storage_ = WeightStorage::kByte;
    return;
  }
  if (spec.quantized() && fits()) return;
  zero_points_.resize(channels + kSpareChannels);
  for (size_t c = 0; c < channels; ++c) zero_points_[c] = layer.weight_zero_point(c) - middle;
  if (spec.quantized()) return;
  storage_ = WeightStorage::kByte;
  scales_.resize(channels + kSpareChannels);
  for (size_t c = 0; c < channels; ++c) scales_[c] = layer.weight_scale(c);
}

size_t GemmWeights::stored_bytes() const {
  return storage_ == WeightStorage::kNative ? kernels_.weight_bytes
         : storage_ == WeightStorage::kHalf ? sizeof(Half)
                                            : 1;
}

void GemmWeights::cut_slices(const ConvolutionSpec& spec) {
  const Range rows{0, spec.rows.kernel};
  const Range columns{0, spec.columns.kernel};
  const Range channels{0, spec.group_inputs};
  const size_t depth = std::min(channels.end, kMaxSliceTaps);
  const size_t width = std::min(columns.end, kMaxSliceTaps / depth);
  const size_t height = std::min(rows.end, kMaxSliceTaps / (depth * width));
  slices_.reserve(divide_up(rows.end, height) * divide_up(columns.end, width) *
                  divide_up(channels.end, depth));
  for (size_t y = 0; y < rows.end; y += height) {
    for (size_t x = 0; x < columns.end; x += width) {
      for (size_t c = 0; c < channels.end; c += depth) {
        Slice slice{
            rows.block(y, height), columns.block(x, width), channels.block(c, depth), 1, 0, 0,
            group_bytes_};
        if (spec.columns.dilation == 1) slice.segment_columns = slice.columns.size();
        slice.steps = divide_up(slice.run(), kernels_.depth);
        slice.column_bytes = slice.segments() * slice.steps * kernels_.depth * stored_bytes();
        group_bytes_ = checked_add(
            group_bytes_, checked_multiply(slice.column_bytes, panels_.padded_columns(), "weights"),
            "weights");
        slices_.push_back(slice);
      }
    }
  }
}

template <class Source, class Stored>
void GemmWeights::pack(const CheckedConvolution& layer) {
  const size_t operand_bytes = kernels_.depth * sizeof(Stored);
  const int32_t zero_point = input_format_.staged_zero_point;
  Vector<Stored> run(slices_[0].steps * kernels_.depth, slices_.get_allocator());
  for (const Slice& slice : slices_) {
    std::fill(run.begin() + slice.run(), run.end(), Stored{});
    for (size_t output = 0; output < groups_ * group_outputs_; ++output) {
      const size_t column = output % group_outputs_;
      const size_t panel = panels_.containing(column);
      const size_t step_bytes = panels_.width(panel) * operand_bytes;
      std::byte* first = packed_.get() + panel_offset(output / group_outputs_, slice, panel);
      const size_t lane = column - panels_.columns(panel).begin;
      if (lane == 0) std::memset(first, 0, panels_.width(panel) * slice.column_bytes);

      const int32_t left_in = zero_points_.empty() ? 0 : zero_points_[output];
      int32_t sum = 0;
      for (size_t y = slice.rows.begin; y < slice.rows.end; ++y) {
        for (size_t x = slice.columns.begin; x < slice.columns.end; x += slice.segment_columns) {
          gather_run<Source>(layer.arrays, slice, output, y, x,
                             layer.weight_zero_point(output) - left_in, run.data());
          scatter(run.data(), slice.steps, operand_bytes, first + lane * operand_bytes, step_bytes);
          first += slice.steps * step_bytes;
          if constexpr (sizeof(Stored) == 1) {
            if (zero_point != 0) sum = std::accumulate(run.data(), run.data() + slice.run(), sum);
          }
        }
      }

      sum -= left_in * static_cast<int32_t>(slice.segments() * slice.run());
      initial_[index_of(slice) * groups_ * group_outputs_ + output] -= zero_point * sum;
    }
  }
}

void GemmWeights::pack_ones() {
  const size_t step_bytes = kernels_.lanes * kernels_.depth;
  ones_stride_ = slices_[0].column_bytes * kernels_.lanes;
  ones_.resize(slices_.size() * ones_stride_);
  for (const Slice& slice : slices_) {
    for (size_t segment = 0; segment < slice.segments(); ++segment) {
      int8_t* first = &ones_[index_of(slice) * ones_stride_ + segment * slice.steps * step_bytes];
      for (size_t k = 0; k < slice.run(); ++k) {
        first[k / kernels_.depth * step_bytes + k % kernels_.depth] = 1;
      }
    }
  }
}

void GemmWeights::select(size_t group, const Slice& slice, size_t panel, GemmCall& call) const {
  const Range columns = panels_.columns(panel);
  const size_t channel = group * group_outputs_ + columns.begin;
  call.weights = packed_.get() + panel_offset(group, slice, panel);
  call.columns = columns.size();
  call.initial = &initial_[index_of(slice) * groups_ * group_outputs_ + channel];
  call.weight_scales = scales_.empty() ? nullptr : &scales_[channel];
  call.weight_zero_points = zero_points_.empty() ? nullptr : &zero_points_[channel];
}

const std::byte* GemmWeights::ones(const Slice& slice) const {
  return ones_.empty() ? nullptr
                       : reinterpret_cast<const std::byte*>(&ones_[index_of(slice) * ones_stride_]);
}

void GemmWeights::read(size_t group, size_t row, size_t column, size_t channel, Range outputs,
                       float* values) const {
  const Slice& slice = *std::ranges::find_if(slices_, [&](const Slice& s) {
    return row < s.rows.end && column < s.columns.end && channel < s.channels.end;
  });
  const size_t depth = kernels_.depth;
  const size_t x = column - slice.columns.begin;
  const bool is_dilated = slice.segment_columns == 1;
  const size_t k = (is_dilated ? 0 : x * slice.channels.size()) + channel - slice.channels.begin;
  const size_t segment = (row - slice.rows.begin) * slice.row_segments() + (is_dilated ? x : 0);
  const size_t step = segment * slice.steps + k / depth;
  for (size_t output = outputs.begin; output < outputs.end;) {
    const size_t panel = panels_.containing(output);
    const Range columns = panels_.columns(panel);
    const size_t count = std::min(outputs.end, columns.end) - output;
    const auto copy = [&]<class Stored>(Stored) {
      const Stored* first =
          reinterpret_cast<const Stored*>(packed_.get() + panel_offset(group, slice, panel)) +
          (step * panels_.width(panel) + output - columns.begin) * depth + k % depth;
      float* destination = values + (output - outputs.begin);
      if constexpr (std::is_same_v<Stored, Half>) {
        std::transform(first, first + count, destination, to_float);
      } else if constexpr (std::is_same_v<Stored, float>) {
        std::copy_n(first, count, destination);
      } else {
        for (size_t i = 0; i < count; ++i) destination[i] = first[i * depth];
      }
    };
    storage_ == WeightStorage::kHalf ? copy(Half{})
    : stored_bytes() == 1            ? copy(int8_t{})
    : stored_bytes() == 2            ? copy(int16_t{})
                                     : copy(float{});
    output += count;
  }
  const size_t first = group * group_outputs_ + outputs.begin;
  for (size_t i = 0; i < outputs.size() && !zero_points_.empty(); ++i) {
    values[i] = (values[i] - zero_points_[first + i]) * (scales_.empty() ? 1 : scales_[first + i]);
  }
}

}  // namespace convlet
