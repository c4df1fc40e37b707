// The operators that have weights: Conv, ConvTranspose, Gemm and MatMul.
#include <algorithm>
#include <vector>

#include "lowering/lowering.h"
#include "lowering/window.h"

namespace convlet::onnx {
namespace {

std::vector<double> scaled(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

// Holds the arrays to which a descriptor points.
class Weights {
 public:
  // `output_axis` is the weights' axis for the output channels, or for one group's.
  template <class Desc>
  Weights(const Layer& layer, int output_axis, Desc& desc) : outputs_(desc.output_channels) {
    const Operand& weights = layer.inputs[1];
    weights->require_constant();
    require(weights->size() != 0, "the weights are empty");
    const float alpha = layer.node->real("alpha", 1);
    if (weights.is_quantized()) {
      require(!weights.is_per_axis() || weights->axis(weights.axis) == output_axis,
              "the weights are quantized along another axis than the outputs'");
      for (size_t i = 0; i < outputs_; ++i) {
        const size_t position = i % weights->dims[output_axis];
        scales_.push_back(alpha * weights.scale_at(position));
        zero_points_.push_back(weights.zero_point_at(position));
      }
      desc.weight_scales = scales_.data();
      desc.weight_zero_points = zero_points_.data();
    }
    const convlet_dtype dtype = weights.dtype();
    data_ = alpha == 1 || weights.is_quantized() ? weights.bytes()
                                                 : encode(scaled(weights.reals(), alpha), dtype);
    desc.weight_type = {dtype, 1, 0};
    desc.weights = data_.data();
    if (layer.input(2)) desc.bias = read_bias(layer);
  }

 private:
  const void* read_bias(const Layer& layer) {
    const Operand &input = layer.inputs[0], &bias = layer.inputs[2];
    std::vector<double> values = scaled(bias.reals(), layer.node->real("beta", 1));
    if (values.size() == 1) values.resize(outputs_, double{values[0]});
    require(values.size() == outputs_ && (bias->size() == 1 || bias->dims.back() == bias->size()),
            "the bias is not one number for each output channel");
    // A QLinear operator's bias has the accumulator's scale already.
    if (!scales_.empty() && input.is_quantized() &&
        (bias.scale != nullptr || bias->element != Element::kInt32)) {
      for (size_t i = 0; i < outputs_; ++i) values[i] /= input.scale_at(0) * scales_[i];
    }
    bias_ = encode(values, input.is_quantized() ? CONVLET_S32 : input.dtype());
    return bias_.data();
  }

  size_t outputs_;
  Bytes data_;
  Bytes bias_;
  std::vector<float> scales_;
  std::vector<int32_t> zero_points_;
};

// Returns the weights' dims.
template <class Desc>
const Integers& read_kernel(const Layer& layer, Desc& desc) {
  const Tensor& weights = *layer.inputs[1].tensor;
  weights.require_constant();
  require_image(weights);
  read_window(layer, {weights.dims.begin() + 2, weights.dims.end()}, desc);
  const int64_t groups = layer.node->integer("group", 1);
  require(groups >= 1 && groups <= weights.dims[0], "group is out of range");
  desc.groups = groups;
  return weights.dims;
}

void lower_convolution(const Layer& layer, Builder& builder) {
  auto desc = describe(convlet_init_convolution_desc, layer);
  const Integers& dims = read_kernel(layer, desc);
  desc.weight_layout = CONVLET_OIHW;
  desc.output_channels = dims[0];
  desc.input_channels = dims[1] * desc.groups;
  const Weights weights(layer, 0, desc);
  emit(convlet_create_convolution, desc, layer, channels_last(layer.inputs[0]->rank()), builder);
}

// Sets the padding that gives the size in output_shape.
void fit_output_shape(const Layer& layer, convlet_transposed_convolution_desc& desc) {
  const Integers& dims = layer.inputs[0]->dims;
  const size_t axes = dims.size() - 2;
  require(layer.inputs[0]->size(2, layer.inputs[0]->rank()) > 0,
          "it has an output_shape, and its input's size is not fixed");
  const auto input = spatial({dims.begin() + 2, dims.end()}, axes, 1);
  const auto output = spatial(layer.node->integers("output_shape"), axes, 1);
  const bool odd_pixel_last = desc.padding == CONVLET_PADDING_SAME;
  const auto fit = [&](size_t axis, size_t kernel, size_t stride, size_t dilation, size_t& extra,
                       size_t& before, size_t& after) {
    const size_t full = (input[axis] - 1) * stride + (kernel - 1) * dilation + 1;
    extra = std::max(full + extra, output[axis]) - full;
    const size_t total = full + extra - output[axis];
    before = odd_pixel_last ? total / 2 : total - total / 2;
    after = total - before;
  };
  fit(0, desc.kernel_height, desc.stride_height, desc.dilation_height, desc.output_padding_height,
      desc.pad_top, desc.pad_bottom);
  fit(1, desc.kernel_width, desc.stride_width, desc.dilation_width, desc.output_padding_width,
      desc.pad_left, desc.pad_right);
  desc.padding = CONVLET_PADDING_EXPLICIT;
}

void lower_transposed_convolution(const Layer& layer, Builder& builder) {
  auto desc = describe(convlet_init_transposed_convolution_desc, layer);
  const Integers& dims = read_kernel(layer, desc);
  desc.weight_layout = CONVLET_IOHW;
  desc.input_channels = dims[0];
  desc.output_channels = dims[1] * desc.groups;
  const auto extra = spatial(layer.node->integers("output_padding"), dims.size() - 2, 0);
  desc.output_padding_height = extra[0];
  desc.output_padding_width = extra[1];
  if (layer.node->has("output_shape")) fit_output_shape(layer, desc);
  const Weights weights(layer, 1, desc);
  emit(convlet_create_transposed_convolution, desc, layer, channels_last(layer.inputs[0]->rank()),
       builder);
}

void lower_product(const Layer& layer, Builder& builder) {
  const Tensor& matrix = *layer.inputs[1].tensor;
  matrix.require_constant();
  require(matrix.rank() == 2, "the weights are not a matrix");
  const int output_axis = layer.node->integer("transB", 0) != 0 ? 0 : 1;
  auto desc = describe(convlet_init_fully_connected_desc, layer);
  desc.weight_layout = output_axis == 0 ? CONVLET_OHWI : CONVLET_HWIO;
  desc.output_channels = matrix.dims[output_axis];
  desc.input_channels = matrix.dims[1 - output_axis];
  const Weights weights(layer, output_axis, desc);

  const Layout layout = onnx_layout(layer.inputs[0]->rank());
  Layout input_layout = layout;
  if (layer.node->integer("transA", 0) != 0) std::reverse(input_layout.begin(), input_layout.end());
  const Value input = builder.read(layer.inputs[0], input_layout);
  builder.write(layer.output,
                builder.add(convlet_create_fully_connected, desc, {input}, desc.output, layout));
}

}  // namespace

Lowerings weighted_lowerings() {
  return {{"Conv", {lower_convolution, true}},
          {"ConvTranspose", {lower_transposed_convolution, true}},
          {"Gemm", {lower_product, true}},
          {"MatMul", {lower_product, true}}};
}

}  // namespace convlet::onnx
