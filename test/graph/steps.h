#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "support/network.h"

namespace convlet::test {

using Steps = std::vector<std::string>;

// The names in each step of a run, as in "convolution + add".
inline Steps steps_of(const Network& network, bool fused = true) {
  Steps steps;
  Network::Description description = network.description();
  description.fields.unfused = fused ? 0 : 1;
  description.fields.user = &steps;
  description.fields.after_step = [](void* user, const char* nodes, const char* /*kernels*/) {
    std::string names;
    for (const char* at = nodes; (at = std::strchr(at, '(')) != nullptr; ++at) {
      names += (names.empty() ? "" : " + ") + std::string(at + 1, std::strchr(at, ')'));
    }
    static_cast<Steps*>(user)->push_back(names);
  };
  const Operator graph = create(convlet_create_graph, nullptr, description.desc());
  require(setup(graph, network.input_dims()));
  Random random(1);
  const Tensor input = random.tensor(network.inputs()[0].type, network.inputs()[0].dims);
  std::vector<Tensor> tensors;
  for (const Network::Value& value : network.outputs())
    tensors.emplace_back(value.type, value.dims);
  Outputs outputs;
  for (Tensor& tensor : tensors) outputs.push_back(&tensor);
  require(run(graph, {&input}, outputs));
  return steps;
}

inline AssertionResult works(const Network& network, uint64_t seed = 1) {
  Random random(seed);
  return network.is_computed_by(network.prepare(), network.input_dims(), random);
}

}  // namespace convlet::test
