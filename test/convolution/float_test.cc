// Float convolution on values that are not ordinary.
#include <algorithm>
#include <cmath>

#include "convolution/small_layers.h"
#include "support/convolution_checks.h"
#include "support/counting_allocator.h"

namespace convlet::test {
namespace {

constexpr Arithmetic kFloatWeights[] = {Arithmetic::kF32, Arithmetic::kF32WithF16Weights,
                                        Arithmetic::kF16};

TEST(Float, NanSurvivesAClamp) {
  Layer layer({1, 1, 3, 1}, 1);
  layer.fill_weights(1);
  layer.fields.output_min = 0;
  EXPECT_TRUE(gives(layer, {-1, NAN, 1}, {0, NAN, 1}));
  layer.fields.output_max = 0;
  EXPECT_TRUE(gives(layer, {-1, NAN, 1}, {0, NAN, 0}));
}

// A kernel that pads its channels or taps with zero weights would spread these as NaN.
TEST(Float, NonFiniteInputsReachOnlyTheOutputsThatReadThem) {
  Random random(1);
  for (const Arithmetic arithmetic : kFloatWeights) {
    for (const double odd : {NAN, INFINITY, -INFINITY}) {
      for (Layer layer : layer_for_each_algorithm()) {
        layer.randomize(random, arithmetic);
        if (std::isnan(odd)) layer.fields.output_min = 0;
        Values values = random.values(layer.fields.input.dtype, element_count(layer.input_dims));
        values[random.size(0, values.size() - 1)] = odd;
        const Tensor input(layer.fields.input, layer.input_dims, values);
        ASSERT_TRUE(matches_reference(layer, input, random));
      }
    }
  }
}

TEST(Float, PaddingIsMultipliedLikeAnyZero) {
  Random random(2);
  for (const Arithmetic arithmetic : kFloatWeights) {
    for (Layer layer : layer_for_each_algorithm()) {
      layer.fields.padding = CONVLET_PADDING_EXPLICIT;
      layer.fields.pad_top = layer.fields.pad_left = layer.fields.pad_right = 3;
      layer.randomize(random, arithmetic);
      Values weights = random.values(layer.fields.weight_type.dtype, layer.weight_count());
      weights.front() = INFINITY;
      weights.back() = -INFINITY;
      layer.set_weights(weights);
      ASSERT_TRUE(matches_reference(layer, random));
    }
  }
}

TEST(Float, DenormalWeightsGiveTheBias) {
  Random random(3);
  for (Layer layer : layer_for_each_algorithm()) {
    layer.set_weights(random.values(CONVLET_F32, layer.weight_count(), -1e-39, 1e-39));
    layer.set_bias(random.values(CONVLET_F32, 20, 1, 2));
    ASSERT_TRUE(matches_reference(layer, random));
  }
}

Layer half(Layer layer) {
  layer.fields.input = layer.fields.weight_type = layer.fields.output = plain(CONVLET_F16);
  return layer;
}

TEST(Half, AccumulatesInSinglePrecision) {
  for (Layer layer : {half(Layer({1, 1, 1, 4096}, 1)), half(Layer({1, 64, 64, 1}, 1, 64))}) {
    layer.fill_weights(1);
    EXPECT_TRUE(gives(layer, Values(4096, 1), {4096}));  // f16 stops counting at 2,048
    Values beyond_range(4096, 60000);
    std::fill_n(beyond_range.begin(), 2048, -60000);
    layer.set_bias({4096});
    EXPECT_TRUE(gives(layer, beyond_range, {4096}));
  }
}

TEST(Half, RoundsToNearestEvenKeepsDenormalsAndOverflows) {
  Layer layer = half(Layer({1, 1, 5, 2}, 1));
  layer.fill_weights(1);
  EXPECT_TRUE(gives(layer, {2048, 1, 2048, 3, 0x1p-24, 0x1p-23, 65504, 15, 65504, 16},
                    {2048, 2052, 0x3p-24, 65504, INFINITY}));
}

TEST(Float, SmallWeightsStaySmallInMemory) {
  const auto bytes_kept = [](Arithmetic arithmetic) {
    Random random(4);
    CountingAllocator allocator;
    Layer layer({1, 2, 2, 512}, 256);
    layer.randomize(random, arithmetic);
    layer.prepare(make_context(nullptr, allocator.get()).get());
    return static_cast<double>(allocator.bytes_requested()) / (512 * 256);
  };
  EXPECT_LT(bytes_kept(Arithmetic::kF32WithF16Weights), 2.3);
  EXPECT_LT(bytes_kept(Arithmetic::kF32WithQs8Weights), 1.3);
}

}  // namespace
}  // namespace convlet::test
