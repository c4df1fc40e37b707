// Winograd and FFT, forced and as AUTO chooses them.
#include <cmath>
#include <string>

#include "support/convolution_checks.h"

namespace convlet::test {
namespace {

struct Transform {
  const char* name;
  convlet_algorithm algorithm;
  Range kernel;
  size_t stride;
  Range dilation = {1, 1};
};

constexpr Transform kWinograd3{"winograd", CONVLET_ALGORITHM_WINOGRAD, {3, 3}, 1};
constexpr Transform kWinograd3Stride2{"winograd", CONVLET_ALGORITHM_WINOGRAD, {3, 3}, 2};
constexpr Transform kWinograd5{"winograd", CONVLET_ALGORITHM_WINOGRAD, {5, 5}, 1};
constexpr Transform kWinograd7{"winograd", CONVLET_ALGORITHM_WINOGRAD, {7, 7}, 1};
constexpr Transform kDilated{"winograd", CONVLET_ALGORITHM_WINOGRAD, {3, 3}, 1, {2, 5}};
constexpr Transform kDilatedStride2{"winograd", CONVLET_ALGORITHM_WINOGRAD, {3, 5}, 2, {2, 4}};
constexpr Transform kFft{"fft", CONVLET_ALGORITHM_FFT, {3, 11}, 1};

struct Case {
  const char* name;
  Transform transform;
  Arithmetic arithmetic;
};

constexpr Case kFloatCases[] = {
    {"winograd_3x3_f32", kWinograd3, Arithmetic::kF32},
    {"winograd_3x3_f16", kWinograd3, Arithmetic::kF16},
    {"winograd_3x3_stride_2_f32", kWinograd3Stride2, Arithmetic::kF32},
    {"winograd_3x3_stride_2_f16", kWinograd3Stride2, Arithmetic::kF16},
    {"winograd_5x5_f32", kWinograd5, Arithmetic::kF32},
    {"winograd_5x5_f16", kWinograd5, Arithmetic::kF16},
    {"winograd_7x7_f32", kWinograd7, Arithmetic::kF32},
    {"winograd_dilated_f32", kDilated, Arithmetic::kF32},
    {"winograd_dilated_stride_2_f32", kDilatedStride2, Arithmetic::kF32},
    {"fft_f32", kFft, Arithmetic::kF32},
};
constexpr Case kIntegerCases[] = {
    {"winograd_3x3_q8", kWinograd3, Arithmetic::kQuantized},
    {"winograd_dilated_q8", kDilated, Arithmetic::kQuantized},
    {"winograd_3x3_q8_s32", kWinograd3, Arithmetic::kS32},
};

std::string name_of(const testing::TestParamInfo<Case>& info) { return info.param.name; }
void PrintTo(const Case& value, std::ostream* stream) { *stream << value.name; }

Layer forced_layer(Random& random, const Case& test, Range image, Range channels) {
  const Transform& transform = test.transform;
  const Family family{.name = test.name,
                      .height = image,
                      .width = image,
                      .group_inputs = channels,
                      .group_outputs = channels,
                      .kernel = transform.kernel,
                      .stride = {transform.stride, transform.stride},
                      .dilation = transform.dilation,
                      .max_padding = 3,
                      .square = true};
  Layer layer = random_layer(random, family, test.arithmetic);
  layer.fields.algorithm = transform.algorithm;
  return layer;
}

class Forced : public testing::TestWithParam<Case> {};
class ForcedFloat : public Forced {};
INSTANTIATE_TEST_SUITE_P(Float, Forced, testing::ValuesIn(kFloatCases), name_of);
INSTANTIATE_TEST_SUITE_P(Integer, Forced, testing::ValuesIn(kIntegerCases), name_of);
INSTANTIATE_TEST_SUITE_P(, ForcedFloat, testing::ValuesIn(kFloatCases), name_of);

TEST_P(Forced, IsTheAlgorithmThatRuns) {
  Random random(1);
  const Layer layer = forced_layer(random, GetParam(), {16, 16}, {8, 8});
  for (const Isa& isa : tested_isas()) {
    EXPECT_EQ(algorithm_of(layer.prepare(isa.context.get())), GetParam().transform.name);
  }
}

TEST_P(Forced, MatchesTheReference) {
  for (size_t i = 0; i < case_count(24); ++i) {
    Random random(i);
    const Layer layer = i % 2 == 0 ? forced_layer(random, GetParam(), {1, 30}, {1, 9})
                                   : forced_layer(random, GetParam(), {1, 8}, {10, 40});
    ASSERT_TRUE(matches_reference(layer, random)) << "case " << i;
  }
}

TEST_P(Forced, MatchesTheReferenceAcrossBlocksAndThreads) {
  for (size_t i = 0; i < case_count(2); ++i) {
    Random random(i);
    const Layer layer = i % 2 == 0 ? forced_layer(random, GetParam(), {40, 60}, {5, 9})
                                   : forced_layer(random, GetParam(), {6, 9}, {65, 90});
    ASSERT_TRUE(matches_reference(layer, random)) << "case " << i;
  }
}

TEST_P(Forced, WorkspaceStaysWithin4MiB) {
  Random random(2);
  Layer layer = forced_layer(random, GetParam(), {1000, 1000}, {48, 48});
  for (const Isa& isa : tested_isas()) {
    EXPECT_LE(workspace_bytes(layer.prepare(isa.context.get()), 1), size_t{4} << 20) << isa.name;
  }
}

// Weights so small that no direct sum overflows, in whatever order it is taken.
void shrink_weights(Random& random, Layer& layer) {
  const double limit = 1.0 / static_cast<double>(layer.taps());
  layer.set_weights(
      random.values(layer.fields.weight_type.dtype, layer.weight_count(), -limit, limit));
  layer.bias.clear();
}

AssertionResult odd_pixel_stays_local(const Layer& layer, double odd, Random& random) {
  const size_t channels = layer.fields.input_channels;
  Values values = random.values(layer.fields.input.dtype, element_count(layer.input_dims));
  const size_t element = random.size(0, values.size() - 1);
  const bool whole_pixel = random.one_in(2);
  for (size_t c = 0; c < channels; ++c) {
    values[whole_pixel ? element - element % channels + c : element] = odd;
  }
  return matches_reference(layer, Tensor(layer.fields.input, layer.input_dims, values), random)
         << "\nwith " << odd << " at " << element;
}

Values odd_values(convlet_dtype dtype) {
  if (dtype == CONVLET_F16) return {NAN, INFINITY, -INFINITY, -65504, 9999};
  return {NAN, INFINITY, -INFINITY, -3e38, 1e20, -9999};
}

TEST_P(ForcedFloat, OneOddPixelDoesNotSpoilItsNeighbours) {
  Random random(3);
  for (const double odd :
       odd_values(GetParam().arithmetic == Arithmetic::kF16 ? CONVLET_F16 : CONVLET_F32)) {
    for (size_t i = 0; i < case_count(2); ++i) {
      Layer layer = forced_layer(random, GetParam(), {12, 20}, {1, 10});
      shrink_weights(random, layer);
      ASSERT_TRUE(odd_pixel_stays_local(layer, odd, random));
    }
  }
}

TEST_P(ForcedFloat, ValuesThatWouldOverflowATransform) {
  Random random(4);
  Layer layer = forced_layer(random, GetParam(), {12, 20}, {3, 5});
  shrink_weights(random, layer);
  const convlet_dtype dtype = layer.fields.input.dtype;
  const Values values =
      random.values(dtype, element_count(layer.input_dims), highest(dtype) / 2, highest(dtype));
  EXPECT_TRUE(matches_reference(layer, Tensor(plain(dtype), layer.input_dims, values), random));
}

// Inputs and weights at the ends of their ranges, in the signs that transforms amplify most.
TEST(IntegerWinograd, IsExactOnTheLargestOperands) {
  Random random(5);
  for (const size_t channels : {3, 64, 512, 4000}) {
    for (const bool alternate : {false, true}) {
      Layer layer({1, 6, 6, channels}, 2, 3);
      layer.fields.input = plain(CONVLET_QU8);
      layer.fields.weight_type = plain(CONVLET_QS8);
      layer.fields.output = plain(CONVLET_S32);
      const auto checkered = [&](size_t count, size_t width, double even, double odd) {
        Values values(count);
        for (size_t i = 0; i < count; ++i) {
          const size_t pixel = i / channels;
          values[i] = alternate && (pixel / width + pixel % width) % 2 != 0 ? odd : even;
        }
        return values;
      };
      layer.set_weights(checkered(layer.weight_count(), 3, -128, 127));
      const Tensor input(layer.fields.input, layer.input_dims, checkered(36 * channels, 6, 255, 0));
      ASSERT_TRUE(matches_reference(layer, input, random));

      // Where overflow cannot be ruled out, a forced transform is refused and never wrong.
      layer.fields.algorithm = CONVLET_ALGORITHM_WINOGRAD;
      const AssertionResult forced = matches_reference(layer, input, random);
      const bool is_refused = std::string(forced.message()).starts_with("UNSUPPORTED");
      ASSERT_TRUE(forced || (channels > 64 && is_refused)) << forced.message();
    }
  }
}

convlet_status forcing(Layer layer, convlet_algorithm algorithm) {
  layer.fields.algorithm = algorithm;
  Operator op;
  const convlet_status status = layer.try_create(nullptr, op);
  return status == CONVLET_OK ? setup(op, {layer.input_dims}) : status;
}

TEST(ForcedAlgorithm, ThatDoesNotApplyIsUnsupported) {
  Random random(6);
  Layer pointwise({1, 16, 16, 8}, 8);
  Layer strided({1, 16, 16, 8}, 8, 3);
  strided.fields.stride_width = 5;
  Layer quantized({1, 16, 16, 8}, 8, 5);
  pointwise.randomize(random, Arithmetic::kF32);
  strided.randomize(random, Arithmetic::kF32);
  quantized.randomize(random, Arithmetic::kQuantized);
  EXPECT_TRUE(unsupported(forcing(pointwise, CONVLET_ALGORITHM_WINOGRAD), "algorithm"));
  EXPECT_TRUE(unsupported(forcing(strided, CONVLET_ALGORITHM_WINOGRAD), "algorithm"));
  EXPECT_TRUE(unsupported(forcing(strided, CONVLET_ALGORITHM_FFT), "algorithm"));
  EXPECT_TRUE(unsupported(forcing(quantized, CONVLET_ALGORITHM_FFT), "algorithm"));
}

// Layers on which a transform saves so much that AUTO takes one.
Layer auto_layer(Random& random, size_t kernel) {
  Layer layer({1, kernel == 3 ? 24U : 16U, 24, 32}, 32, kernel);
  layer.fields.padding = CONVLET_PADDING_SAME;
  layer.set_weights(random.values(CONVLET_F32, layer.weight_count()));
  return layer;
}

class Auto : public testing::TestWithParam<size_t> {};
INSTANTIATE_TEST_SUITE_P(Kernel, Auto, testing::Values(3, 5, 9), testing::PrintToStringParamName());

TEST_P(Auto, TakesATransformAndKeepsItsBound) {
  Random random(7);
  const Layer layer = auto_layer(random, GetParam());
  const std::string algorithm = algorithm_of(layer.prepare(tested_isas().back().context.get()));
  EXPECT_TRUE(algorithm == "winograd" || algorithm == "fft") << algorithm;
  // Like a ReLU's output: no sign changes cancel the errors.
  const Values positive = random.values(CONVLET_F32, element_count(layer.input_dims), 0, 6);
  EXPECT_TRUE(
      matches_reference(layer, Tensor(layer.fields.input, layer.input_dims, positive), random));
}

// Trained filters are often concentrated in one tap, which leaves the bound little room.
TEST_P(Auto, KeepsItsBoundOnConcentratedWeights) {
  Random random(8);
  Layer layer = auto_layer(random, GetParam());
  Values weights = random.values(CONVLET_F32, layer.weight_count(), -1e-3, 1e-3);
  for (size_t o = 0; o < 32; ++o) weights[o * layer.taps() + random.size(0, layer.taps() - 1)] = 1;
  layer.set_weights(weights);
  EXPECT_TRUE(matches_reference(layer, random));
}

TEST_P(Auto, NoDataPixelDoesNotSpoilItsNeighbours) {
  Random random(9);
  Layer layer = auto_layer(random, GetParam());
  shrink_weights(random, layer);
  EXPECT_TRUE(odd_pixel_stays_local(layer, -3e38, random));
}

TEST(NonFiniteWeights, RuleTransformsOut) {
  Random random(10);
  for (const double odd : {NAN, INFINITY}) {
    Layer layer = auto_layer(random, 3);
    Values weights = random.values(CONVLET_F32, layer.weight_count());
    weights.back() = odd;
    layer.set_weights(weights);
    EXPECT_EQ(algorithm_of(layer.prepare()), "igemm");
    EXPECT_TRUE(unsupported(forcing(layer, CONVLET_ALGORITHM_WINOGRAD), "algorithm"));
    EXPECT_TRUE(unsupported(forcing(layer, CONVLET_ALGORITHM_FFT), "algorithm"));
  }
}

}  // namespace
}  // namespace convlet::test
