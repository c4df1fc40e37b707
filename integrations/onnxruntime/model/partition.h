// Splits the claimed layers into subgraphs.
#pragma once

#include <vector>

#include "model/layer.h"

namespace convlet::onnx {

// The nodes of each subgraph. No path leaves a subgraph and comes back to it, which would make ONNX
// Runtime drop the claim. Each layer goes to the earliest subgraph that this allows.
std::vector<std::vector<const Node*>> partition(const Model& model,
                                                const std::vector<Layer>& layers);

}  // namespace convlet::onnx
