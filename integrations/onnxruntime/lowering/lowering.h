// Turns layers into Convlet operators. Whatever Convlet cannot do throws a Refusal.
#pragma once

#include <map>
#include <string>

#include "lowering/builder.h"
#include "model/layer.h"

namespace convlet::onnx {

struct Lowering {
  void (*lower)(const Layer& layer, Builder& builder);
  bool clamps = false;  // it applies the layer's clamp
};

// By the float operator's type.
using Lowerings = std::map<std::string, Lowering>;

Lowerings elementwise_lowerings();
Lowerings image_lowerings();
Lowerings movement_lowerings();
Lowerings weighted_lowerings();

// A descriptor with the types and the clamp of a layer.
template <class Desc>
Desc describe(void (*init)(Desc*, size_t), const Layer& layer) {
  Desc desc = defaults(init);
  desc.input = layer.inputs[0].type();
  desc.output = layer.output.type();
  desc.output_min = layer.clamp.min;
  desc.output_max = layer.clamp.max;
  return desc;
}

// Adds the operator that makes the layer's output from its first input, both in `layout`.
template <class Create, class Desc>
void emit(Create create, const Desc& desc, const Layer& layer, const Layout& layout,
          Builder& builder) {
  const Value input = builder.read(layer.inputs[0], layout);
  builder.write(layer.output, builder.add(create, desc, {input}, desc.output, layout));
}

// The layout in which to join the layer's inputs into a tensor of this rank. One that was converted
// for a convolution is likely to meet another.
inline Layout common_layout(const Layer& layer, int rank, const Builder& builder) {
  for (const Operand& input : layer.inputs) {
    Layout layout = builder.layout_of(input);
    if (input->rank() == rank && layout != onnx_layout(rank)) return layout;
  }
  return onnx_layout(rank);
}

// The constant axes of a node that had them as an attribute in older operator sets.
inline Integers axes_of(const Layer& layer) {
  return layer.input(1) ? layer.input(1)->integers() : layer.node->integers("axes");
}

// The entry of `choices` that a string attribute names.
template <class T>
T choose(const Node& node, const std::string& attribute, const std::string& fallback,
         const std::map<std::string, T>& choices) {
  const std::string name = node.text(attribute, fallback);
  require(choices.contains(name), attribute + " is " + name);
  return choices.at(name);
}

}  // namespace convlet::onnx
