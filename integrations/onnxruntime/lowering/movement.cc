// The operators that only move elements, or only change how they are indexed.
#include <algorithm>
#include <vector>

#include "lowering/lowering.h"

namespace convlet::onnx {
namespace {

void lower_concat(const Layer& layer, Builder& builder) {
  const Tensor& first = *layer.inputs[0].tensor;
  const Layout layout = common_layout(layer, first.rank(), builder);
  std::vector<Value> inputs;
  std::vector<convlet_type> types;
  for (const Operand& input : layer.inputs) {
    require(input->rank() == first.rank(), "its inputs differ in rank");
    types.push_back(inputs.emplace_back(builder.read(input, layout)).type);
  }
  auto desc = defaults(convlet_init_concatenate_desc);
  desc.input_count = inputs.size();
  desc.axis = position_of(first.axis(layer.node->integer("axis", 1)), layout);
  desc.input_types = types.data();
  desc.output = layer.output.type();
  builder.write(layer.output,
                builder.add(convlet_create_concatenate, desc, inputs, desc.output, layout));
}

// Only renames the axes. Whatever reads the result moves the elements, if it must.
void lower_transpose(const Layer& layer, Builder& builder) {
  const Layout axes = onnx_layout(layer.inputs[0]->rank());
  const Integers given = layer.node->integers("perm", {axes.rbegin(), axes.rend()});
  require(std::is_permutation(given.begin(), given.end(), axes.begin(), axes.end()),
          "perm is not a permutation of the input's axes");
  const Layout permutation(given.begin(), given.end());
  Value value = builder.read(layer.inputs[0]);
  for (int& axis : value.layout) axis = axis == kUnit ? kUnit : position_of(axis, permutation);
  builder.write(layer.output, value);
}

void emit_reshape(const Layer& layer, const Integers& dims, Builder& builder) {
  const Value input = builder.read(layer.inputs[0], onnx_layout(layer.inputs[0]->rank()));
  builder.write(layer.output,
                builder.reshape(input, dims, onnx_layout(static_cast<int>(dims.size()))));
}

void lower_reshape(const Layer& layer, Builder& builder) {
  require(layer.inputs.size() == 2, "it is older than operator set 5");
  Integers dims = layer.inputs[1]->integers();
  const bool zero_copies = layer.node->integer("allowzero", 0) == 0;
  for (int i = 0; i < std::ssize(dims); ++i) {
    require(dims[i] >= CONVLET_RESHAPE_INFER, "a size is below -1");
    if (dims[i] == 0 && zero_copies) dims[i] = CONVLET_RESHAPE_COPY - i;
  }
  emit_reshape(layer, dims, builder);
}

void lower_flatten(const Layer& layer, Builder& builder) {
  const Tensor& input = *layer.inputs[0].tensor;
  const int64_t given = layer.node->integer("axis", 1);
  const int axis = given == input.rank() ? input.rank() : input.axis(given);
  static_assert(kDynamic == CONVLET_RESHAPE_INFER);
  const auto merged = [&](int begin, int end) {
    return end - begin == 1 ? CONVLET_RESHAPE_COPY - begin : input.size(begin, end);
  };
  const Integers dims = {merged(0, axis), merged(axis, input.rank())};
  require(dims != Integers{kDynamic, kDynamic}, "it merges dynamic axes on both sides");
  emit_reshape(layer, dims, builder);
}

void lower_squeeze(const Layer& layer, Builder& builder) {
  const Tensor& input = *layer.inputs[0].tensor;
  Layout kept = onnx_layout(input.rank());
  const Integers axes = axes_of(layer);
  require(!axes.empty(), "it does not name its axes");
  for (const int64_t axis : axes) std::erase(kept, input.axis(axis));
  emit_reshape(layer, copied_dims(onnx_layout(input.rank()), kept), builder);
}

void lower_unsqueeze(const Layer& layer, Builder& builder) {
  const Tensor& output = *layer.output.tensor;
  Layout axes(output.rank());
  for (const int64_t axis : axes_of(layer)) axes[output.axis(axis)] = kUnit;
  int next = 0;
  for (int& axis : axes) axis = axis == kUnit ? kUnit : next++;
  emit_reshape(layer, copied_dims(onnx_layout(next), axes), builder);
}

}  // namespace

Lowerings movement_lowerings() {
  return {{"Concat", {lower_concat}},       {"Flatten", {lower_flatten}},
          {"Reshape", {lower_reshape}},     {"Squeeze", {lower_squeeze}},
          {"Transpose", {lower_transpose}}, {"Unsqueeze", {lower_unsqueeze}}};
}

}  // namespace convlet::onnx
