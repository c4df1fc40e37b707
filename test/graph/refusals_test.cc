// Mistakes in a graph, which the error must name.
#include <functional>

#include "support/network.h"

namespace convlet::test {
namespace {

using Description = Network::Description;

class GraphRefusal : public testing::Test {
 protected:
  GraphRefusal() {
    const Network::Value x = network_.input({CONVLET_QS8, 0.5F, 3}, {1, 4, 4, 3});
    middle_ = network_.convolution(x, 3).id;
    y_ = network_.depthwise(x);
    network_.output(network_.add(y_, network_.constant(y_.type, {4, 3})));
  }

  // The same with and without `out`.
  AssertionResult refuses(const std::function<void(Description&)>& spoil, const char* cause) {
    Description description = network_.description();
    spoil(description);
    const convlet_graph_desc desc = description.desc();
    auto* op = reinterpret_cast<convlet_operator*>(this);
    const AssertionResult result = invalid(convlet_create_graph(nullptr, &desc, &op), cause);
    EXPECT_EQ(op, nullptr);
    return result ? invalid(convlet_create_graph(nullptr, &desc, nullptr), cause) : result;
  }

  Network network_;
  uint32_t middle_;
  Network::Value y_;
  const uint32_t unknown_ = 77;
};

TEST_F(GraphRefusal, UnknownIds) {
  EXPECT_TRUE(refuses([&](Description& d) { d.nodes[1].inputs = &unknown_; },
                      "nodes[1] (depthwise): inputs[0] is id 77, which nothing defines"));
  EXPECT_TRUE(refuses([&](Description& d) { d.outputs.push_back(77); }, "outputs[1] is id 77"));
}

TEST_F(GraphRefusal, IdsDefinedTwice) {
  EXPECT_TRUE(refuses([&](Description& d) { d.nodes[1].outputs = &middle_; },
                      "nodes[1] (depthwise): output id"));
  EXPECT_TRUE(refuses([](Description& d) { d.inputs.push_back(d.inputs[0]); }, "inputs[1].id"));
  EXPECT_TRUE(refuses([](Description& d) { d.constants[0].id = 0; }, "constants[0].id is 0"));
}

TEST_F(GraphRefusal, CyclesEvenAmongUnusedNodes) {
  Network loop;
  const Network::Value x = loop.input(plain(CONVLET_F32), {3});
  const Network::Value first = loop.unary(x, CONVLET_UNARY_SILU);
  const Network::Value second = loop.unary(first, CONVLET_UNARY_SILU);
  loop.output(x);
  for (const uint32_t id : {first.id, second.id}) {
    const auto close = [&](Description& d) {
      d = loop.description();
      d.nodes[0].inputs = &id;
    };
    EXPECT_TRUE(refuses(close, "nodes[0] (unary): it depends on its own output, in a cycle"));
  }
}

TEST_F(GraphRefusal, MismatchedTypes) {
  EXPECT_TRUE(refuses([](Description& d) { d.inputs[0].type.zero_point = 4; },
                      "nodes[0] (convolution): inputs[0], id 0, is qs8 (scale 0.5, zero point 4); "
                      "expected qs8 (scale 0.5, zero point 3)"));
  EXPECT_TRUE(refuses(
      [](Description& d) {
        d.constants[0].type = {CONVLET_S8, 0, 0};
      },
      "nodes[2] (add): inputs[1]"));
  EXPECT_TRUE(refuses([](Description& d) { d.inputs[0].type.scale = 0; }, "inputs[0].type.scale"));
}

TEST_F(GraphRefusal, BadFields) {
  const auto unnamed = [](Description& d) { d.nodes[2] = {}; };
  EXPECT_TRUE(refuses(unnamed, "nodes[2]: op is NULL"));
  EXPECT_TRUE(
      refuses([](Description& d) { d.nodes[2].input_count = 1; }, "(add): input_count is 1"));
  EXPECT_TRUE(refuses([](Description& d) { d.nodes[2].output_count = 0; }, "(add): output_count"));
  EXPECT_TRUE(refuses([](Description& d) { d.nodes[0].outputs = nullptr; }, "outputs is NULL"));
  EXPECT_TRUE(refuses([](Description& d) { d.outputs.clear(); }, "output_count is 0"));
  EXPECT_TRUE(refuses([](Description& d) { d.constants[0].shape.rank = 9; }, "constants[0].rank"));
  EXPECT_TRUE(refuses([](Description& d) { d.fields.unfused = 2; }, "unfused"));
  EXPECT_TRUE(refuses([](Description& d) { d.fields.reserved = 1; }, "reserved"));
  EXPECT_TRUE(invalid(convlet_create_graph(nullptr, nullptr, nullptr), "desc"));
}

TEST_F(GraphRefusal, ConstantsNeedDataOnlyToCreate) {
  Description description = network_.description();
  description.constants[0].data = nullptr;
  const convlet_graph_desc desc = description.desc();
  convlet_operator* op = nullptr;
  EXPECT_TRUE(ok(convlet_create_graph(nullptr, &desc, nullptr)));
  EXPECT_TRUE(invalid(convlet_create_graph(nullptr, &desc, &op), "constants[0].data is NULL"));
}

TEST_F(GraphRefusal, MismatchedShapesNameEveryEnclosingNode) {
  Network outer;
  outer.output(outer.nested(network_, {outer.input(network_.inputs()[0].type, {1, 4, 4, 3})}));
  const Operator graph = outer.prepare();
  EXPECT_TRUE(invalid(setup(graph, {{1, 4, 4, 2}}),
                      "nodes[0] (graph): nodes[1] (depthwise): inputs[0].dims[3] is 2"));
  EXPECT_TRUE(invalid(setup(graph, {{1, 4, 5, 3}}), "nodes[2] (add): "));
  EXPECT_TRUE(refused(run(graph, {}, {}, nullptr, Workspace::kNone), CONVLET_INVALID_STATE, ""));
  EXPECT_TRUE(ok(setup(graph, {{2, 7, 4, 3}})));
}

}  // namespace
}  // namespace convlet::test
