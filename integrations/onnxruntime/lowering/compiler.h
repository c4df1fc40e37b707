// Finds the layers of a model that Convlet runs, and joins them into a graph.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lowering/builder.h"
#include "model/layer.h"

namespace convlet::onnx {

struct Selection {
  std::vector<Layer> layers;                   // each after those that it reads
  std::map<const Node*, std::string> reasons;  // for every other node, why it is left
};

// What the provider claims of a whole model.
Selection select_layers(const Model& model, const convlet_context* context);

// Compiles a model that holds only claimed nodes. `desc` gives the graph's options.
Operator compile(const Model& model, const std::vector<const Tensor*>& inputs,
                 const std::vector<const Tensor*>& outputs, const convlet_context* context,
                 const convlet_graph_desc& desc);

}  // namespace convlet::onnx
