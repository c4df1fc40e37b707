// Shapes with a known answer, the choice of algorithm, and the limits of size.
#include <cmath>
#include <string>

#include "convolution/small_layers.h"
#include "support/convolution_checks.h"

namespace convlet::test {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

Layer same(Layer layer) {
  layer.fields.padding = CONVLET_PADDING_SAME;
  return layer;
}

TEST(Shapes, GroupsKeepTheirChannelsApart) {
  Layer layer({1, 1, 1, 4}, 16, 1, 2);
  layer.fill_weights(1);
  EXPECT_TRUE(gives(layer, {0, 0, 0, 1}, {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1}));
}

TEST(Shapes, DilatedDepthwiseAtTheBorders) {
  Random random(1);
  Layer layer({1, 5, 5, 4}, 4, 3, 4);
  convlet_convolution_desc& d = layer.fields;
  d.dilation_height = d.dilation_width = 2;
  d.pad_top = d.pad_right = d.pad_bottom = d.pad_left = 2;
  layer.randomize(random, Arithmetic::kF32);
  EXPECT_EQ(output_dims(layer.prepare()), (Dims{1, 5, 5, 4}));
  EXPECT_TRUE(matches_reference(layer, random));
}

TEST(Shapes, KernelAsTallAsTheImage) {
  Random random(2);
  Layer layer({20, 18, 260, 4}, 4, 18);
  layer.randomize(random, Arithmetic::kF32);
  EXPECT_EQ(output_dims(layer.prepare()), (Dims{20, 1, 243, 4}));
  layer.input_dims[0] = case_count(20);
  EXPECT_TRUE(matches_reference(layer, random));
}

TEST(Shapes, SamePaddingIsNeverNegative) {
  Layer layer = same(Layer({1, 1, 8, 1}, 1));
  layer.fields.stride_width = 4;
  layer.fill_weights(1);
  const Values input{1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_TRUE(gives(layer, input, {1, 5}));
  layer.fields.padding = CONVLET_PADDING_SAME_LOWER;
  EXPECT_TRUE(gives(layer, input, {1, 5}));
}

TEST(Shapes, WindowsThatLieWhollyInThePaddingGiveTheBias) {
  Layer layer({1, 1, 1, 1}, 1);
  layer.fields.pad_left = 2;
  layer.fields.pad_bottom = 1;
  layer.fill_weights(3);
  layer.set_bias({7});
  EXPECT_TRUE(gives(layer, {1}, {7, 7, 10, 7, 7, 7}));
}

// The outer taps meet only padding, so a plan may skip them.
std::vector<Layer> kernels_larger_than_their_images() {
  std::vector<Layer> layers;
  for (const size_t groups : {1, 2, 20}) {
    layers.push_back(same(Layer({2, 1, 1, 20}, 20, 3, groups)));
    layers.push_back(same(Layer({1, 2, 3, 20}, 40, 7, groups)));
    layers.push_back(same(Layer({1, 1, 9, 20}, 20, 5, groups)));
    layers.push_back(same(Layer({1, 9, 2, 20}, 20, 6, groups)));
  }
  return layers;
}

TEST(Shapes, TapsThatMeetOnlyPaddingCountOnlyIfInfinite) {
  Random random(8);
  for (const Arithmetic arithmetic :
       {Arithmetic::kF32, Arithmetic::kF32WithF16Weights, Arithmetic::kF16}) {
    for (Layer layer : kernels_larger_than_their_images()) {
      layer.randomize(random, arithmetic);
      ASSERT_TRUE(matches_reference(layer, random));
      Values weights = random.values(layer.fields.weight_type.dtype, layer.weight_count());
      weights.front() = INFINITY;
      weights.back() = -INFINITY;
      layer.set_weights(weights);
      ASSERT_TRUE(matches_reference(layer, random));
    }
  }
}

TEST(Shapes, TapsThatMeetOnlyPaddingAddNothingAtAnyZeroPoint) {
  const convlet_type inputs[] = {{CONVLET_QU8, 0.5F, 0},
                                 {CONVLET_QU8, 0.5F, 128},
                                 {CONVLET_QS8, 0.5F, 0},
                                 {CONVLET_QS8, 0.5F, -128},
                                 {CONVLET_QS8, 0.5F, 37}};
  Random random(9);
  for (const convlet_type& input : inputs) {
    for (Layer layer : kernels_larger_than_their_images()) {
      layer.randomize(random, random.pick({Arithmetic::kQuantized, Arithmetic::kS32}), &input);
      ASSERT_TRUE(matches_reference(layer, random));
    }
  }
}

class TinyImages : public testing::TestWithParam<Arithmetic> {};

// Plans join rows and images where they can, and an axis of one output hides its stride.
TEST_P(TinyImages, EveryPointwiseWindowMatchesTheReference) {
  struct Channels {
    size_t inputs, outputs, groups;
  };
  constexpr Channels kChannels[] = {{3, 3, 3}, {70, 70, 70}, {5, 10, 5}, {4, 8, 2}, {20, 20, 1}};
  Random random(11);
  for (const auto [inputs, outputs, groups] : kChannels) {
    // Each bit chooses between two values of a field.
    for (size_t bits = 0; bits < 128; ++bits) {
      const auto bit = [&](size_t index) { return bits >> index & 1; };
      Layer layer({9, 1 + bit(0), 1 + bit(1), inputs}, outputs, 1, groups);
      convlet_convolution_desc& d = layer.fields;
      d.stride_height = 1 + bit(2);
      d.stride_width = 1 + bit(3);
      d.dilation_height = d.dilation_width = 1 + bit(4);
      d.pad_right = bit(5);
      d.pad_bottom = bit(6);
      layer.randomize(random, GetParam());
      const Tensor input(d.input, layer.input_dims,
                         random.values(d.input.dtype, element_count(layer.input_dims)));
      ASSERT_TRUE(matches_reference(layer, input, random));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, TinyImages,
                         testing::Values(Arithmetic::kF32, Arithmetic::kQuantized,
                                         Arithmetic::kF16),
                         [](const auto& info) { return arithmetic_name(info.param); });

// Fewer channels than a vector has lanes, so that a vector holds several pixels.
TEST(Shapes, DepthwiseWithFewChannelsOnWideRows) {
  Random random(10);
  for (size_t channels = 1; channels < 16; ++channels) {
    for (size_t i = 0; i < case_count(12); ++i) {
      const Dims dims{1, random.size(1, 4), random.size(60, 200), channels};
      Layer layer = same(Layer(dims, channels, random.pick({1, 3, 3, 5}), channels));
      layer.fields.stride_height = layer.fields.stride_width = 1 + i / 2 % 2;
      constexpr Arithmetic kKinds[] = {Arithmetic::kF32, Arithmetic::kQuantized, Arithmetic::kF16};
      layer.randomize(random, kKinds[(i + channels) % 3]);
      const size_t pixel = channels + i % 2;
      const size_t row = dims[2] * pixel + random.size(0, 1);
      const Tensor input(layer.fields.input, dims,
                         random.values(layer.fields.input.dtype, element_count(dims)),
                         {.strides = {dims[1] * row, row, pixel, 1}});
      ASSERT_TRUE(matches_reference(layer, input, random));
    }
  }
}

TEST(Shapes, HugeStridesDilationsAndPaddingCostNoMemory) {
  Random random(3);
  for (const Arithmetic arithmetic : kArithmetics) {
    for (const size_t groups : {1, 6}) {
      Layer dilated = same(Layer({1, 3, 4, 6}, 6, 3, groups));
      dilated.fields.dilation_height = dilated.fields.dilation_width = 100000000;
      Layer strided({1, 3, 4, 6}, 6, 3, groups);
      convlet_convolution_desc& d = strided.fields;
      d.stride_height = d.stride_width = d.pad_top = d.pad_left = d.pad_right = 500000000;
      for (Layer* layer : {&dilated, &strided}) {
        layer->randomize(random, arithmetic);
        ASSERT_LE(workspace_bytes(layer->prepare(), 1), 4 * kMiB) << describe(*layer);
        ASSERT_TRUE(matches_reference(*layer, random));
      }
    }
  }
}

TEST(Shapes, TransposedAndRepeatingViews) {
  Random random(7);
  for (const Arithmetic arithmetic : kArithmetics) {
    for (Layer layer : layer_for_each_algorithm()) {
      layer.input_dims[0] = 2;
      layer.randomize(random, arithmetic);
      const Dims& dims = layer.input_dims;
      const size_t pixel = dims[3];
      const Values values = random.values(layer.fields.input.dtype, element_count(dims));
      for (const Dims& strides : {Dims{pixel, 2 * pixel, 2 * dims[1] * pixel, 1},
                                  Dims{0, 0, pixel, 1}, Dims{pixel, 1, 0, 1}}) {
        const Tensor input(layer.fields.input, dims, values, {.strides = strides});
        ASSERT_TRUE(matches_reference(layer, input, random));
      }
    }
  }
}

TEST(Shapes, SumsOfMoreThan32768Taps) {
  Random random(4);
  for (const Arithmetic arithmetic : kArithmetics) {
    for (Layer layer : {Layer({1, 1, 2, 33001}, 3), Layer({1, 3, 4, 3701}, 3, 3),
                        Layer({1, 183, 184, 2}, 2, 183, 2)}) {
      layer.randomize(random, arithmetic);
      ASSERT_TRUE(matches_reference(layer, random));
    }
  }
}

TEST(Algorithms, DirectChoosesByShape) {
  const std::pair<const char*, Layer> cases[] = {
      {"gemm", Layer({1, 8, 8, 32}, 64)},
      {"igemm", Layer({1, 8, 8, 32}, 64, 3)},
      {"depthwise", Layer({1, 8, 8, 32}, 32, 3, 32)},
      {"depthwise", Layer({1, 8, 8, 32}, 64, 4, 32)},
      {"vmulcaddc", Layer({1, 8, 8, 32}, 32, 1, 32)},
  };
  Random random(5);
  for (const Arithmetic arithmetic : {Arithmetic::kF32, Arithmetic::kQuantized}) {
    for (auto [algorithm, layer] : cases) {
      layer.fields.algorithm = CONVLET_ALGORITHM_DIRECT;
      layer.randomize(random, arithmetic);
      for (const Isa& isa : tested_isas()) {
        EXPECT_EQ(algorithm_of(layer.prepare(isa.context.get())), algorithm) << describe(layer);
      }
    }
  }
}

TEST(Algorithms, OneOutputPixelGetsAOneRowKernel) {
  Layer layer({1, 1, 1, 256}, 256);
  layer.fill_weights(1);
  for (const Isa& isa : tested_isas()) {
    const std::string name = convlet_kernel_name(layer.prepare(isa.context.get()).get());
    EXPECT_TRUE(name.starts_with("f32/gemm/1x")) << name;
  }
}

TEST(Workspace, StaysWithin4MiBAThread) {
  const Layer layers[] = {Layer({1, 1, 1, 3}, 32, 7),
                          Layer({1, 1, 1, 128}, 64, 3),
                          Layer({1, 1, 1, 2048}, 8, 3),
                          Layer({1, 1, 1, 8}, 2048, 3),
                          Layer({1, 1, 1, 32}, 32, 9),
                          Layer({1, 1, 1, 8192}, 8),
                          Layer({1, 1, 1, 960}, 960, 7, 960),
                          Layer({1, 1, 1, 3}, 3, 31, 3),
                          Layer({1, 1, 1, 128}, 128, 3, 32),
                          Layer({1, 1, 1, 64}, 512, 5, 64),
                          Layer({1, 1, 1, 30000}, 30000, 3, 30000)};
  const Dims images[] = {{1, 7, 7}, {64, 1080, 1920}, {1, 1, 10000000}, {1, 10000000, 1}};
  Random random(6);
  for (const Arithmetic arithmetic : {Arithmetic::kF32, Arithmetic::kF16, Arithmetic::kQuantized}) {
    for (const Layer& unpadded : layers) {
      Layer layer = same(unpadded);
      layer.randomize(random, arithmetic);
      for (const Isa& isa : tested_isas()) {
        const Operator op = layer.prepare(isa.context.get());
        for (Dims dims : images) {
          dims.push_back(layer.fields.input_channels);
          if (sizeof(size_t) == 4 && dims[1] != 7) continue;  // beyond the address space
          ASSERT_TRUE(ok(setup(op, {dims})));
          for (const size_t threads : {1, 16}) {
            ASSERT_LE(workspace_bytes(op, threads), threads * 4 * kMiB)
                << convlet_kernel_name(op.get()) << describe(dims) << describe(layer);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace convlet::test
