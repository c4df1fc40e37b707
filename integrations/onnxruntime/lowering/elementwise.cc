// Activations, conversions, arithmetic and Softmax. They keep the layout that their input has.
#include <algorithm>
#include <cmath>
#include <vector>

#include "lowering/lowering.h"

namespace convlet::onnx {
namespace {

bool is_float(convlet_type type) { return type.dtype == CONVLET_F32 || type.dtype == CONVLET_F16; }

template <convlet_unary_function kFunction>
void lower_unary(const Layer& layer, Builder& builder) {
  auto desc = describe(convlet_init_unary_desc, layer);
  desc.function = kFunction;
  if (kFunction == CONVLET_UNARY_LEAKY_RELU) desc.alpha = layer.node->real("alpha", 0.01F);
  if (kFunction == CONVLET_UNARY_HARD_SIGMOID) {
    desc.alpha = layer.node->real("alpha", 0.2F);
    desc.beta = layer.node->real("beta", 0.5F);
  }
  emit(convlet_create_unary, desc, layer, builder.layout_of(layer.inputs[0]), builder);
}

void lower_clamp(const Layer& layer, Builder& builder) {
  Layer clamped = layer;
  clamped.clamp = clamp_of(*layer.node);
  lower_unary<CONVLET_UNARY_IDENTITY>(clamped, builder);
}

void lower_identity(const Layer& layer, Builder& builder) {
  builder.write(layer.output, builder.read(layer.inputs[0]));
}

void lower_cast(const Layer& layer, Builder& builder) {
  require(is_float(layer.inputs[0].type()) && is_float(layer.output.type()),
          "it is not between float and float16");
  lower_identity(layer, builder);
}

// Arithmetic on integers without a scale wraps.
convlet_type arithmetic_type(const Operand& operand) {
  convlet_type type = operand.type();
  if (operand.is_quantized()) return type;
  if (type.dtype == CONVLET_QU8) type.dtype = CONVLET_U8;
  if (type.dtype == CONVLET_QS8) type.dtype = CONVLET_S8;
  if (type.dtype == CONVLET_QS16) type.dtype = CONVLET_S16;
  return type;
}

template <auto kCreate>
Value binary(const Value& a, const Value& b, convlet_type type, Clamp clamp, bool wraps,
             Builder& builder) {
  auto desc = defaults(convlet_init_binary_desc);
  desc.a = a.type;
  desc.b = b.type;
  desc.output = type;
  desc.output_min = clamp.min;
  desc.output_max = clamp.max;
  if (wraps) desc.overflow = CONVLET_WRAP;
  return builder.add(kCreate, desc, {a, b}, type, a.layout);
}

// `layout` for an operand that lacks its first `missing` axes.
Layout broadcast_layout(Layout layout, int missing) {
  for (int& axis : layout) axis = std::max(axis - missing, kUnit);
  return layout;
}

template <auto kCreate>
void lower_binary(const Layer& layer, Builder& builder) {
  const int rank = std::max(layer.inputs[0]->rank(), layer.inputs[1]->rank());
  const Layout layout = common_layout(layer, rank, builder);
  std::vector<Value> inputs;
  for (const Operand& input : layer.inputs) {
    const Value value = builder.read(input, broadcast_layout(layout, rank - input->rank()));
    inputs.push_back(builder.retype(value, arithmetic_type(input)));
  }
  const convlet_type type = arithmetic_type(layer.output);
  const bool wraps = !is_float(type) && !layer.output.is_quantized();
  Value output = binary<kCreate>(inputs[0], inputs[1], type, layer.clamp, wraps, builder);
  output.layout = layout;
  builder.write(layer.output, builder.retype(output, layer.output.type()));
}

void lower_batch_normalization(const Layer& layer, Builder& builder) {
  const Node& node = *layer.node;
  require(node.outputs.size() == 1 && node.integer("training_mode", 0) == 0, "it trains");
  const Value input = builder.read(layer.inputs[0]);
  require(input.type.dtype == CONVLET_F32, "its input is not float");
  std::vector<double> factors = layer.inputs[1].reals();
  std::vector<double> terms = layer.inputs[2].reals();
  const std::vector<double> means = layer.inputs[3].reals();
  const std::vector<double> variances = layer.inputs[4].reals();
  const size_t channels = factors.size();
  Integers dims(layer.inputs[0]->rank(), 1);
  require(dims.size() >= 2 && layer.inputs[1]->rank() == 1 && terms.size() == channels &&
              means.size() == channels && variances.size() == channels,
          "its parameters are not one for each channel");
  dims[1] = static_cast<int64_t>(channels);
  for (size_t i = 0; i < channels; ++i) {
    factors[i] /= std::sqrt(variances[i] + node.real("epsilon", 1e-5F));
    terms[i] -= means[i] * factors[i];
  }
  const auto row = [&](const std::vector<double>& values) {
    return builder.constant(encode(values, CONVLET_F32), input.type, dims, input.layout);
  };
  const Value product =
      binary<convlet_create_multiply>(input, row(factors), input.type, {}, false, builder);
  builder.write(layer.output, binary<convlet_create_add>(product, row(terms), input.type,
                                                         layer.clamp, false, builder));
}

void lower_softmax(const Layer& layer, Builder& builder) {
  const Tensor& input = *layer.inputs[0].tensor;
  // Before operator set 13, a row was everything from the axis on.
  const bool flattens = layer.node->integer("opset", layer.node->version) < 13;
  const int axis = input.axis(layer.node->integer("axis", flattens ? 1 : -1));
  require(!flattens || input.size(axis + 1, input.rank()) == 1,
          "it is older than operator set 13, and spans several axes");
  Layout layout = builder.layout_of(layer.inputs[0]);
  std::erase(layout, axis);
  layout.push_back(axis);
  auto desc = defaults(convlet_init_softmax_desc);
  desc.input = layer.inputs[0].type();
  desc.output = layer.output.type();
  emit(convlet_create_softmax, desc, layer, layout, builder);
}

}  // namespace

Lowerings elementwise_lowerings() {
  return {{"Add", {lower_binary<convlet_create_add>, true}},
          {"BatchNormalization", {lower_batch_normalization, true}},
          {"Cast", {lower_cast}},
          {"Clip", {lower_clamp}},
          {"HardSigmoid", {lower_unary<CONVLET_UNARY_HARD_SIGMOID>, true}},
          {"HardSwish", {lower_unary<CONVLET_UNARY_HARD_SWISH>, true}},
          {"Identity", {lower_identity}},
          {"LeakyRelu", {lower_unary<CONVLET_UNARY_LEAKY_RELU>, true}},
          {"Mul", {lower_binary<convlet_create_multiply>, true}},
          {"Relu", {lower_clamp}},
          {"Sigmoid", {lower_unary<CONVLET_UNARY_SIGMOID>, true}},
          {"Softmax", {lower_softmax}}};
}

}  // namespace convlet::onnx
