#include <utility>

#include "fuzz/fuzz.h"
#include "support/network.h"

namespace convlet::test {
namespace {

void play_network(Random& random) {
  const Network network = random_network(random, any_context(random), 6);
  Subject subject;
  for (const Network::Value& value : network.inputs()) subject.input_types.push_back(value.type);
  for (const Network::Value& value : network.outputs()) subject.output_types.push_back(value.type);
  subject.draw_shapes = [&] {
    std::vector<Dims> shapes = network.input_dims();
    const size_t batch = random.size(0, 2);
    for (Dims& dims : shapes) dims[0] = batch;
    return shapes;
  };
  subject.check = [&](const Operator& /*op*/, const Inputs& inputs, const Outputs& outputs) {
    return network.gave(inputs, outputs);
  };
  call_in_any_order(random, network.create(), subject);
}

// With wrong ids a graph is refused, or else fusion changes nothing in what it gives.
void play_rewired_network(Random& random) {
  const Network network = random_network(random, any_context(random), 6);
  Network::Description description = network.description();
  if (description.nodes.empty()) return;
  const auto any_node = [&] { return random.size(0, description.nodes.size() - 1); };
  std::vector<std::vector<uint32_t>> lists(random.size(1, 3));
  for (std::vector<uint32_t>& list : lists) {
    convlet_graph_node& node = description.nodes[any_node()];
    const bool is_input = !random.one_in(4);
    const uint32_t*& ids = is_input ? node.inputs : node.outputs;
    list.assign(ids, ids + (is_input ? node.input_count : node.output_count));
    const uint32_t id = description.nodes[any_node()].outputs[0] + (random.one_in(8) ? 1 : 0);
    list[random.size(0, list.size() - 1)] = id;
    ids = list.data();
  }

  std::vector<Tensor> tensors;
  tensors.reserve(network.inputs().size() + 2 * network.outputs().size());
  Inputs inputs;
  for (const Network::Value& value : network.inputs()) {
    inputs.push_back(&tensors.emplace_back(random.tensor(value.type, value.dims)));
  }
  Outputs outputs[2];
  for (const uint32_t unfused : {0U, 1U}) {
    description.fields.unfused = unfused;
    const convlet_graph_desc desc = description.desc();
    convlet_operator* created = nullptr;
    if (convlet_create_graph(nullptr, &desc, &created) != CONVLET_OK) return;
    const Operator graph(created);
    if (setup(graph, network.input_dims()) != CONVLET_OK) return;
    for (const Network::Value& value : network.outputs()) {
      const Dims dims = output_dims(graph, outputs[unfused].size());
      outputs[unfused].push_back(&tensors.emplace_back(value.type, dims));
    }
    verify(ok(run(graph, inputs, outputs[unfused])));
  }
  for (size_t i = 0; i < outputs[0].size(); ++i) {
    verify(holds(*outputs[0][i], outputs[1][i]->values()));
  }
}

const Scenario kNetwork(play_network);
const Scenario kRewiredNetwork(play_rewired_network);

}  // namespace
}  // namespace convlet::test
