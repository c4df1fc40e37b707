// Well-known networks with random weights, as graphs.
#pragma once

#include <string>

#include "harness.h"

namespace convlet::bench {

// "mobilenetv2" or "resnet18", for 224x224 images. `desc` has the graph's options.
Operator make_network(const std::string& name, const Dtype& dtype, convlet_graph_desc desc);

}  // namespace convlet::bench
