// Quantized arithmetic where it is hardest to keep exact.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "convolution/small_layers.h"
#include "support/convolution_checks.h"

namespace convlet::test {
namespace {

constexpr convlet_rounding kRoundings[] = {CONVLET_ROUNDING_FLOAT, CONVLET_ROUNDING_FIXED_POINT};
constexpr convlet_dtype kBytes[] = {CONVLET_QU8, CONVLET_QS8};

Layer typed(Layer layer, convlet_dtype input, convlet_dtype weights, convlet_dtype output) {
  layer.fields.input = plain(input);
  layer.fields.weight_type = plain(weights);
  layer.fields.output = plain(output);
  return layer;
}

TEST(Quantized, WeightsKeepEveryBit) {
  for (const convlet_dtype input : kBytes) {
    for (const convlet_dtype weights : kBytes) {
      Layer layer = typed(Layer({1, 64, 64, 3}, 8, 5), input, weights, input);
      layer.fill_weights(1);
      EXPECT_TRUE(gives(layer, Values(64 * 64 * 3, 1), Values(60 * 60 * 8, 75)));
    }
  }
}

TEST(Quantized, PairsOfProductsDoNotSaturateAt16Bits) {
  Layer layer = typed(Layer({1, 1, 1, 2}, 1), CONVLET_QU8, CONVLET_QS8, CONVLET_QU8);
  layer.fields.input.zero_point = 144;
  layer.fill_weights(113);
  EXPECT_TRUE(gives(layer, {255, 255}, {255}));
  layer.fields.output = plain(CONVLET_S32);
  EXPECT_TRUE(gives(layer, {255, 255}, {25086}));
}

// Each bit of `corner` puts one of four things at the top of its range instead of the bottom.
TEST(Quantized, OperandsAndZeroPointsAtTheEndsOfTheirRanges) {
  Random random(1);
  for (int corner = 0; corner < 16; ++corner) {
    const auto end = [&](int bit, convlet_dtype dtype) {
      return static_cast<int32_t>((corner >> bit & 1) != 0 ? highest(dtype) : lowest(dtype));
    };
    for (const Layer& shape : layer_for_each_algorithm()) {
      const convlet_dtype x = random.pick({CONVLET_QU8, CONVLET_QS8});
      const convlet_dtype w = random.pick({CONVLET_QU8, CONVLET_QS8});
      Layer layer = typed(shape, x, w, CONVLET_S32);
      layer.fields.input.zero_point = end(0, x);
      if (random.one_in(2)) layer.fields.weight_type.zero_point = end(1, w);
      layer.fill_weights(end(2, w));
      const Values values(element_count(layer.input_dims), end(3, x));
      const Tensor input(layer.fields.input, layer.input_dims, values);
      ASSERT_TRUE(matches_reference(layer, input, random));
    }
  }
}

TEST(Quantized, MultiplierAboveOne) {
  Random random(2);
  for (const convlet_rounding rounding : kRoundings) {
    for (Layer layer : layer_for_each_algorithm()) {
      layer.fields.input = {CONVLET_QU8, 0.052f, 120};
      layer.fields.weight_type = {CONVLET_QU8, 2.39f, 130};
      layer.fields.output = {CONVLET_QU8, 0.112f, 125};
      layer.fields.rounding = rounding;
      layer.set_weights(random.values(CONVLET_QU8, layer.weight_count(), 126, 134));
      const Values values = random.values(CONVLET_QU8, element_count(layer.input_dims), 115, 125);
      const Tensor input(layer.fields.input, layer.input_dims, values);
      ASSERT_TRUE(matches_reference(layer, input, random));
    }
  }
}

TEST(Quantized, BiasesAtTheEndsOfTheirRangeDoNotWrap) {
  for (const Layer& shape : layer_for_each_algorithm()) {
    const size_t outputs =
        element_count(reference::convolution_output_dims(shape.fields, shape.input_dims));
    const Values input(element_count(shape.input_dims), 100);
    for (const convlet_dtype output : {CONVLET_QU8, CONVLET_QS8, CONVLET_S32}) {
      for (const convlet_rounding rounding : kRoundings) {
        Layer layer = typed(shape, CONVLET_QS8, CONVLET_QS8, output);
        if (output != CONVLET_S32) layer.fields.rounding = rounding;
        layer.fill_weights(100);
        layer.set_bias(Values(20, INT32_MAX));
        ASSERT_TRUE(gives(layer, input, Values(outputs, highest(output))));
        layer.fill_weights(-100);
        layer.set_bias(Values(20, INT32_MIN));
        ASSERT_TRUE(gives(layer, input, Values(outputs, lowest(output))));
      }
    }
  }
}

// Some sums saturate and others stay just inside; a zero point folded into the bias overflows.
TEST(Quantized, SumsNearTheEndsOfTheirRangeAreExact) {
  Random random(3);
  for (size_t i = 0; i < case_count(10); ++i) {
    for (Layer layer : layer_for_each_algorithm()) {
      layer.randomize(random, Arithmetic::kS32);
      Values bias = random.values(CONVLET_S32, 20, 0, random.pick({1e3, 1e5, 1e7}));
      for (double& value : bias) value = random.one_in(2) ? INT32_MAX - value : INT32_MIN + value;
      layer.set_bias(bias);
      ASSERT_TRUE(matches_reference(layer, random));
    }
  }
}

TEST(Quantized, LongSumsSaturateOnlyAtTheEnd) {
  // In the second case the products alone overflow, and the bias brings the sum back.
  for (const Layer& shape : {Layer({1, 1, 1, 80000}, 1), Layer({1, 200, 200, 2}, 1, 200),
                             Layer({1, 283, 283, 1}, 1, 283)}) {
    Layer layer = typed(shape, CONVLET_QU8, CONVLET_QS8, CONVLET_S32);
    const Values input(layer.taps(), 255);
    layer.fields.weight_type.zero_point = -128;
    layer.fill_weights(127);
    ASSERT_TRUE(gives(layer, input, {INT32_MAX}));
    layer.set_bias({INT32_MIN});
    layer.fill_weights(2);
    ASSERT_TRUE(gives(layer, input, {255.0 * 130 * static_cast<double>(layer.taps()) + INT32_MIN}));
    layer.fields.weight_type.zero_point = 127;
    layer.bias.clear();
    layer.fill_weights(-128);
    ASSERT_TRUE(gives(layer, input, {INT32_MIN}));
  }
}

// With weights of one, each channel sees 256 consecutive sums around its bias.
Layer every_input_plus_bias(bool depthwise, convlet_dtype weights, convlet_dtype output) {
  const size_t inputs = depthwise ? 19 : 1;
  Layer layer = typed(Layer({1, 1, 256, inputs}, 19, 1, inputs), CONVLET_QS8, weights, output);
  layer.fill_weights(1);
  return layer;
}

Tensor ramp(const Layer& layer) {
  Values values;
  for (int x = -128; x < 128; ++x) values.insert(values.end(), layer.fields.input_channels, x);
  return {layer.fields.input, layer.input_dims, values};
}

// The biases put the sums on ties of the result, or as near as integers come.
TEST(Quantized, RoundsTiesAtEveryShift) {
  Random random(4);
  for (int exponent = -34; exponent <= 8; ++exponent) {
    for (const convlet_rounding rounding : kRoundings) {
      Layer layer = every_input_plus_bias(random.one_in(2), CONVLET_QS8, CONVLET_QS8);
      layer.fields.rounding = rounding;
      Values bias;
      for (int channel = 0; channel < 19; ++channel) {
        const double scale = std::ldexp(channel < 8 ? 1 : random.real(1, 2), exponent);
        const int64_t reach = exponent < -24 ? 1 : 100;
        const double tie = static_cast<double>(random.integer(-reach, reach - 1)) + 0.5;
        layer.weight_scales.push_back(static_cast<float>(scale));
        bias.push_back(std::clamp<double>(std::round(tie / scale), -2e9, 2e9));
      }
      layer.set_bias(bias);
      ASSERT_TRUE(matches_reference(layer, ramp(layer), random));
    }
  }
}

TEST(Quantized, AcceptsEveryNormalScale) {
  constexpr float kScales[] = {FLT_MIN, 3e-23f, 1, 7e21f, FLT_MAX};
  Random random(5);
  for (const float input_scale : kScales) {
    for (const float output_scale : kScales) {
      for (const convlet_rounding rounding : kRoundings) {
        const convlet_dtype weights = random.pick({CONVLET_QU8, CONVLET_QS8});
        Layer layer = every_input_plus_bias(random.one_in(2), weights, CONVLET_QU8);
        layer.fields.rounding = rounding;
        layer.fields.input.scale = input_scale;
        layer.fields.output = {CONVLET_QU8, output_scale, 100};
        layer.weight_scales.assign(std::begin(kScales), std::end(kScales));
        // The others give multipliers near one, even where input x weight is no normal float.
        while (layer.weight_scales.size() < 19) {
          const double scale = random.real(0.2, 2) * output_scale / input_scale;
          layer.weight_scales.push_back(
              static_cast<float>(std::clamp<double>(scale, FLT_MIN, FLT_MAX)));
        }
        ASSERT_TRUE(matches_reference(layer, ramp(layer), random));
      }
    }
  }
}

TEST(Quantized, ClampLimitsAreRealNumbers) {
  Layer layer = typed(Layer({1, 1, 3, 1}, 1), CONVLET_QS8, CONVLET_QS8, CONVLET_QU8);
  layer.fields.output = {CONVLET_QU8, 0.5f, 100};
  layer.fill_weights(1);
  const auto clamps_to = [&](double min, double max, const Values& expected) {
    layer.fields.output_min = min;
    layer.fields.output_max = max;
    return gives(layer, {-20, 1, 20}, expected);
  };
  EXPECT_TRUE(clamps_to(0, 6, {100, 102, 112}));
  EXPECT_TRUE(clamps_to(-1.25, 1.25, {97, 102, 103}));
  EXPECT_TRUE(clamps_to(3, 3, {106, 106, 106}));
  EXPECT_TRUE(clamps_to(-1e300, 1e300, {60, 102, 140}));
  EXPECT_TRUE(clamps_to(1e30, INFINITY, {255, 255, 255}));
}

}  // namespace
}  // namespace convlet::test
