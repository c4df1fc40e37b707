#include "graph/schedule.h"

#include <algorithm>

#include "graph/chain.h"

namespace convlet {
namespace {

// How a node joins the one before it in a chain.
struct Joint {
  ChainEnd end;
  size_t input = kNone;  // the one that comes from that node; kNone at a chain's start
  bool continues = false;
};

// Extends each chain for as long as it can, and of two the one that ends later.
Vector<Joint> find_joints(const Context& context, const Wiring& wiring,
                          std::span<const Owned<Operator>> operators) {
  Vector<Joint> joints(operators.size(), context.allocator);
  for (size_t n = 0; wiring.fuses && n < joints.size(); ++n) {
    Joint& joint = joints[n];
    joint.end = ChainEnd().after(*operators[n]);
    size_t chosen = kNone;
    const Indices inputs = wiring.nodes()[n].inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Wiring::Value& value = wiring.values()[inputs[i]];
      if (value.readers != 1 || value.producer == kNone) continue;
      if (chosen != kNone && value.producer < chosen) continue;
      if (!joints[value.producer].end.takes(*operators[n], i, context.cpu)) continue;
      chosen = value.producer;
      joint.input = i;
    }
    if (chosen == kNone) continue;
    joints[chosen].continues = true;
    joint.end = joints[chosen].end.after(*operators[n]);
  }
  return joints;
}

}  // namespace

// A chain runs in the place of its last node, when all its operands are ready.
Schedule::Schedule(const Context& context, const Wiring& wiring,
                   std::span<const Owned<Operator>> operators)
    : steps_(context.allocator), chains_(context.allocator), indices_(context.allocator) {
  const Vector<Joint> joints = find_joints(context, wiring, operators);
  const auto nodes = wiring.nodes();
  const auto since = [&](size_t first) { return std::span(indices_).subspan(first); };
  indices_.reserve(2 * nodes.size());  // each node, and at most one input that it brings
  Vector<ChainLink> links(context.allocator);
  for (size_t last = 0; last < nodes.size(); ++last) {
    if (joints[last].continues) continue;
    const size_t first_index = indices_.size();
    for (size_t n = last;; n = wiring.values()[nodes[n].inputs[joints[n].input]].producer) {
      indices_.push_back(n);
      if (joints[n].input == kNone) break;
    }
    std::ranges::reverse(since(first_index));
    Step step{operators[last].get(), nodes[last].inputs, nodes[last].outputs, since(first_index)};
    if (step.nodes.size() > 1) {
      links.clear();
      for (const size_t n : step.nodes) {
        links.push_back({operators[n].get(), joints[n].input});
        for (size_t i = 0; i < nodes[n].inputs.size(); ++i) {
          if (i != joints[n].input) indices_.push_back(nodes[n].inputs[i]);
        }
      }
      chains_.push_back(make_chain(context, links));
      step.op = chains_.back().get();
      step.inputs = since(first_index + step.nodes.size());
    }
    steps_.push_back(step);
  }
}

}  // namespace convlet
