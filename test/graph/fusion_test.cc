// What is fused, and that it changes no byte.
#include <cfloat>

#include "graph/steps.h"

namespace convlet::test {
namespace {

using Value = Network::Value;

const convlet_type kFloat = plain(CONVLET_F32);

TEST(Fusion, JoinsAConvolutionWithTheElementwiseNodesAfterIt) {
  Network n;
  const Value x = n.input(kFloat, {2, 9, 7, 5});
  const Value scaled = n.multiply(n.constant(kFloat, {5}), n.convolution(x, 5, 3));
  n.output(n.unary(n.add(scaled, x), CONVLET_UNARY_SILU));
  EXPECT_EQ(steps_of(n), Steps{"convolution + multiply + add + unary"});
  EXPECT_EQ(steps_of(n, false), (Steps{"convolution", "multiply", "add", "unary"}));
  EXPECT_TRUE(works(n));
}

TEST(Fusion, WaitsForTheOtherOperand) {
  Network n;
  const Value x = n.input(kFloat, {1, 6, 6, 4});
  const Value left = n.convolution(x, 4);
  n.output(n.add(left, n.unary(x, CONVLET_UNARY_SIGMOID)));
  EXPECT_EQ(steps_of(n), (Steps{"unary", "convolution + add"}));
  EXPECT_TRUE(works(n));
}

TEST(Fusion, LeavesAResultThatIsNeededOrDoesNotFit) {
  const auto step_count = [](const auto& follow) {
    Network n;
    n.output(follow(n, n.convolution(n.input(kFloat, {1, 1, 6, 4}), 4)));
    EXPECT_TRUE(works(n));
    return steps_of(n).size();
  };
  EXPECT_EQ(step_count([](Network& n, const Value& y) { return n.multiply(y, y); }), 2U);
  EXPECT_EQ(step_count([](Network& n, const Value& y) {
              n.output(y);
              return n.unary(y, CONVLET_UNARY_SILU);
            }),
            2U);
  EXPECT_EQ(step_count([](Network& n, const Value& y) { return n.convert(y, plain(CONVLET_F16)); }),
            2U);
  EXPECT_EQ(step_count([](Network& n, const Value& y) {
              return n.add(y, n.constant(kFloat, {3, 1, 1}));
            }),
            2U);
}

#ifndef __arm__  // whose NEON always flushes
// A convolution may flush denormals, and an add may not.
TEST(Fusion, KeepsAnAddsDenormals) {
  Network n;
  Layer layer({1, 2, 2, 1}, 1);
  layer.fill_weights(0);
  const Value x = n.input(kFloat, layer.input_dims);
  n.output(n.add(n.node(layer.prepare(), "convolution", {x}, {kFloat})[0], x));
  ASSERT_EQ(steps_of(n).size(), 1U);
  const Values tiny(4, FLT_TRUE_MIN);
  const Tensor input(kFloat, x.dims, tiny);
  Tensor output(kFloat, x.dims);
  ASSERT_TRUE(runs_alike_everywhere(n.prepare(), {&input}, {&output}));
  EXPECT_TRUE(holds(output, tiny));
}
#endif

// The expanded tensors below take 1.5 MB, more than a quarter of any second-level cache.
TEST(Strips, KeepAnInvertedResidualsExpansionOutOfTheWorkspace) {
  Network n;
  const Value x = n.input({CONVLET_QS8, 0.5F, 3}, {1, 128, 128, 16});
  const Value expanded = n.unary(n.convolution(x, 96), CONVLET_UNARY_HARD_SWISH);
  n.output(n.add(x, n.convolution(n.depthwise(expanded), 16)));
  EXPECT_EQ(steps_of(n), Steps{"convolution + unary + depthwise + convolution + add"});
  EXPECT_LT(workspace_bytes(n.prepare(), 1), element_count(expanded.dims));
  EXPECT_TRUE(works(n));
}

TEST(Strips, AreNotUsedForSmallImages) {
  Network n;
  n.output(n.convolution(n.depthwise(n.convolution(n.input(kFloat, {1, 7, 7, 8}), 24)), 8));
  EXPECT_EQ(steps_of(n).size(), 3U);
}

// Rows that windows share, skip, or take from the padding alone.
Layer random_window(Random& random, const Dims& input, size_t channels, size_t groups) {
  Layer layer(input, channels, 1, groups);
  convlet_convolution_desc& d = layer.fields;
  d.algorithm = CONVLET_ALGORITHM_DIRECT;
  d.kernel_height = random.size(1, 5);
  d.kernel_width = random.size(1, 3);
  d.stride_height = random.size(1, 3);
  d.dilation_height = random.size(1, 2);
  d.pad_top = random.one_in(4) ? 30 : random.size(0, 4);
  d.pad_bottom = random.one_in(4) ? 30 : random.size(0, 4);
  d.pad_left = random.size(0, 1);
  return layer;
}

TEST(Strips, GiveTheSameBytesForAnyWindow) {
  for (size_t seed = 0; seed < case_count(24); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Network n(tested_isas()[seed % tested_isas().size()].context.get(), seed);
    const convlet_dtype dtype = random.pick({CONVLET_F32, CONVLET_F16, CONVLET_QU8, CONVLET_QS8});
    const size_t batch = random.size(1, 2);
    Value x = n.input(random.type(dtype), {batch, random.size(90, 120), random.size(30, 50), 3});
    Layer first = random_window(random, x.dims, 600 / batch / element_size(dtype), 1);
    first.fields.stride_height = 1;
    x = n.convolution(x, first);
    if (random.one_in(2)) x = n.add(x, n.constant(x.type, {x.dims[1], 1, x.dims[3]}));
    x = n.convolution(x, random_window(random, x.dims, x.dims[3], x.dims[3]));
    if (random.one_in(2)) x = n.unary(x, CONVLET_UNARY_LEAKY_RELU);
    n.output(n.convolution(x, 5));
    EXPECT_EQ(steps_of(n).size(), 1U);
    ASSERT_TRUE(works(n, seed));
  }
}

}  // namespace
}  // namespace convlet::test
