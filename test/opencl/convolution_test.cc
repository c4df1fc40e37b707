// Each variant of a kernel takes PoCL a second or so to compile, so these tests cross few options.
#include <cmath>
#include <string>

#include "convolution/families.h"
#include "opencl/device.h"
#include "reference/convolution.h"

namespace convlet::test::opencl {
namespace {

// The widths that a GPU and a wide CPU get.
constexpr size_t kNarrow = 4;
constexpr size_t kWide = 16;

AssertionResult matches(const Device& device, const Layer& layer, const Tensor& input,
                        const Layout& layout = {}) {
  const auto expected = reference::convolve(layer.desc(), input.dims(), input.values());
  Tensor output(layer.fields.output, expected.dims, layout);
  return device.gives(device.prepare(layer), {&input}, output, expected.values)
         << "\nfor " << describe(layer) << "\nwith strides " << describe(input.layout().strides)
         << " and " << describe(layout.strides);
}

AssertionResult matches(const Device& device, const Layer& layer, Random& random) {
  const Tensor input = random.tensor(layer.fields.input, layer.input_dims);
  return matches(device, layer, input,
                 random.layout(reference::convolution_output_dims(layer.fields, input.dims())));
}

std::string algorithm_of(const Device& device, const Layer& layer) {
  const std::string name = convlet_opencl_kernel_name(device.prepare(layer).get());
  return name.substr(4, name.find('/', 4) - 4);
}

void check_families(size_t lanes, Arithmetic arithmetic) {
  const Device device(lanes);
  Random random(lanes);
  for (const Sweep& sweep : kSweeps) {
    for (size_t i = 0; i < case_count(sweep.cases); ++i) {
      const Layer layer = random_layer(random, sweep.family, arithmetic);
      ASSERT_TRUE(matches(device, layer, random)) << sweep.family.name << ", case " << i;
    }
  }
}

TEST(Convolution, EveryFamilyInBothRoundings) { check_families(kNarrow, Arithmetic::kQuantized); }
TEST(Convolution, EveryFamilyUnscaled) { check_families(kWide, Arithmetic::kS32); }

TEST(Convolution, Depthwise3x3AtEveryEdge) {
  const Device device(kWide);
  Random random(1);
  for (size_t i = 0; i < case_count(300); ++i) {
    const size_t channels = random.one_in(2) ? kWide * random.size(1, 3) : random.size(1, 40);
    const Family family{.name = "3x3",
                        .groups = {channels, channels},
                        .kernel = {3, 3},
                        .stride = {1, 2},
                        .max_padding = 3,
                        .square = true};
    const Layer layer = random_layer(random, family, Arithmetic::kQuantized);
    ASSERT_EQ(algorithm_of(device, layer), "depthwise3x3");
    ASSERT_TRUE(matches(device, layer, random)) << "case " << i;
  }
}

TEST(Convolution, SumsNearTheEndsOfTheirRangeAreExact) {
  const Device device(8);
  Random random(2);
  for (size_t i = 0; i < case_count(40); ++i) {
    const bool depthwise = i % 2 == 0;
    Layer layer({1, 5, 6, 19}, 19, 3, depthwise ? 19 : 1);
    layer.fields.padding = CONVLET_PADDING_SAME;
    layer.randomize(random, i % 4 == 0 ? Arithmetic::kQuantized : Arithmetic::kS32);
    // A quantized output then has steps fine enough to tell the ends from a wrapped sum.
    if (i % 4 == 0)
      layer.weight_scales.assign(19,
                                 0x1p-25F * layer.fields.output.scale / layer.fields.input.scale);
    Values bias = random.values(CONVLET_S32, 19, 0, random.pick({1e3, 1e5}));
    for (double& value : bias) value = random.one_in(2) ? INT32_MAX - value : INT32_MIN + value;
    layer.set_bias(bias);
    ASSERT_EQ(algorithm_of(device, layer), depthwise ? "depthwise-wide" : "igemm-wide");
    ASSERT_TRUE(matches(device, layer, random)) << "case " << i;
  }
}

// In the second case the products alone overflow, and the bias brings the sum back.
TEST(Convolution, LongSumsSaturateOnlyAtTheEnd) {
  const Device device(8);
  Layer layer({1, 1, 1, 80000}, 1);
  layer.fields.input = plain(CONVLET_QU8);
  layer.fields.weight_type = {CONVLET_QS8, 1, -128};
  layer.fields.output = plain(CONVLET_S32);
  const Tensor input(layer.fields.input, layer.input_dims, Values(80000, 255));
  Tensor output(layer.fields.output, {1, 1, 1, 1});
  layer.fill_weights(127);
  EXPECT_TRUE(device.gives(device.prepare(layer), {&input}, output, {INT32_MAX}));
  layer.set_bias({INT32_MIN});
  layer.fill_weights(2);
  EXPECT_TRUE(
      device.gives(device.prepare(layer), {&input}, output, {255.0 * 130 * 80000 + INT32_MIN}));
}

// Each channel sees 256 consecutive sums around a tie of the result, or as near as integers come.
TEST(Convolution, RoundsTiesAtEveryShift) {
  const Device device(kNarrow);
  Random random(3);
  Layer layer({1, 1, 256, 1}, 19);
  layer.fields.input = layer.fields.weight_type = layer.fields.output = plain(CONVLET_QS8);
  layer.fill_weights(1);
  Values ramp;
  for (int x = -128; x < 128; ++x) ramp.push_back(x);
  const Tensor input(layer.fields.input, layer.input_dims, ramp);
  for (int exponent = -70; exponent <= 70; ++exponent) {
    layer.weight_scales.clear();
    Values bias;
    while (bias.size() < 19) {
      const double scale = std::ldexp(bias.size() < 8 ? 1 : random.real(1, 2), exponent);
      const double tie = static_cast<double>(random.integer(-100, 99)) + 0.5;
      layer.weight_scales.push_back(static_cast<float>(scale));
      bias.push_back(std::clamp(std::round(tie / scale), -2e9, 2e9));
    }
    layer.set_bias(bias);
    for (const auto rounding : {CONVLET_ROUNDING_FLOAT, CONVLET_ROUNDING_FIXED_POINT}) {
      layer.fields.rounding = rounding;
      ASSERT_TRUE(matches(device, layer, input)) << "2^" << exponent;
    }
  }
}

TEST(Convolution, FarWindowsAndEmptyImagesMeetOnlyPadding) {
  const Device device(kWide);
  Random random(4);
  Layer layer({1, 3, 3, 3}, 5, 2);
  layer.fields.dilation_width = layer.fields.pad_left = layer.fields.pad_right = (1U << 30) - 2;
  layer.fields.stride_width = 1U << 28;
  layer.randomize(random, Arithmetic::kS32);
  EXPECT_TRUE(matches(device, layer, random));
  layer.input_dims[2] = 0;
  EXPECT_TRUE(matches(device, layer, Tensor(layer.fields.input, layer.input_dims)));
}

}  // namespace
}  // namespace convlet::test::opencl
