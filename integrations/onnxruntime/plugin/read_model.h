// Copies ONNX Runtime's graph into a Model.
#pragma once

#include "model/model.h"

struct OrtGraph;

namespace convlet::onnx {

// Fills an empty model, with the nodes in the graph's order. The constants stay ONNX Runtime's.
void read_model(const OrtGraph* graph, Model& model);

}  // namespace convlet::onnx
