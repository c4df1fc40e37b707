#include "model/partition.h"

#include <algorithm>
#include <map>

namespace convlet::onnx {

std::vector<std::vector<const Node*>> partition(const Model& model,
                                                const std::vector<Layer>& layers) {
  std::map<const Node*, const Layer*> layer_by_node;
  for (const Layer& layer : layers) {
    for (const Node* node : layer.nodes) layer_by_node[node] = &layer;
  }

  // The two sides take turns: ONNX Runtime has the even ones, and Convlet the odd ones.
  std::map<const Node*, size_t> turns;
  std::vector<std::vector<const Node*>> subgraphs;
  for (const Node& node : model.nodes) {
    const auto found = layer_by_node.find(&node);
    const bool claimed = found != layer_by_node.end();
    if (claimed && found->second->node != &node) continue;
    const std::vector<const Node*> members = claimed ? found->second->nodes : std::vector{&node};
    size_t turn = 0;
    for (const Node* member : members) {
      for (const Tensor* input : member->inputs) {
        if (input != nullptr) turn = std::max(turn, turns[input->producer]);
      }
    }
    if ((turn % 2 == 1) != claimed) ++turn;
    for (const Node* member : members) turns[member] = turn;
    if (!claimed) continue;
    subgraphs.resize(std::max(subgraphs.size(), turn / 2 + 1));
    subgraphs[turn / 2].insert(subgraphs[turn / 2].end(), members.begin(), members.end());
  }
  return subgraphs;
}

}  // namespace convlet::onnx
