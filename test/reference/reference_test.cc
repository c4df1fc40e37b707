// The references and the checks are what every other test trusts, so they are held to values that
// were worked out from the definitions.
#include <cmath>

#include "reference/convolution.h"
#include "reference/quantization.h"
#include "support/checks.h"

namespace convlet::test {
namespace {

using reference::FixedPointMultiplier;

TEST(Quantization, FloatRoundsHalfToEvenAndSaturates) {
  EXPECT_EQ(reference::round_to_even(2.5f), 2);
  EXPECT_EQ(reference::round_to_even(-3.5f), -4);
  EXPECT_EQ(reference::round_to_even(1e20f), INT32_MAX);
  EXPECT_EQ(reference::float_multiplier(1e-60), 0x1p-64f);
}

TEST(Quantization, FixedPointRoundsTwice) {
  EXPECT_EQ(FixedPointMultiplier(0.5).apply(3), 2);
  EXPECT_EQ(FixedPointMultiplier(0.5).apply(-3), -1);   // the multiply's ties go up
  EXPECT_EQ(FixedPointMultiplier(0.25).apply(-6), -2);  // the shift's go away from zero
  EXPECT_EQ(FixedPointMultiplier(0.25).apply(5), 2);    // 2.5 becomes 3, then 1.5 becomes 2
}

TEST(Quantization, FixedPointAtTheEndsOfItsRange) {
  EXPECT_EQ(FixedPointMultiplier(0x1p-33).apply(INT32_MAX), 0);
  EXPECT_EQ(FixedPointMultiplier(4).apply(INT32_MIN), INT32_MIN / 2);
  EXPECT_EQ(FixedPointMultiplier(1e30).apply(0), 0);
  EXPECT_EQ(FixedPointMultiplier(1 - 0x1p-40).apply(1000), 1000);
}

TEST(Quantization, LimitsRoundHalfAwayAndSaturate) {
  const convlet_type type{CONVLET_QS8, 0.5f, 10};
  EXPECT_EQ(reference::quantized_limit(type, 1.25), 13);
  EXPECT_EQ(reference::quantized_limit(type, -1.25), 7);
  EXPECT_EQ(reference::quantized_limit(type, INFINITY), 127);
  EXPECT_EQ(reference::offset_and_clamp(INT32_MAX, type, 0, 6), 22);
}

TEST(Convolution, PlacesTheOddPixelOfPadding) {
  const float weights[] = {1, 10};
  auto desc = defaults(convlet_init_convolution_desc);
  desc.input_channels = desc.output_channels = 1;
  desc.kernel_width = 2;
  desc.weights = weights;
  const auto result = [&](convlet_padding padding) {
    desc.padding = padding;
    return reference::convolve(desc, {1, 1, 3, 1}, {1, 2, 3}).values;
  };
  EXPECT_EQ(result(CONVLET_PADDING_EXPLICIT), (Values{21, 32}));
  EXPECT_EQ(result(CONVLET_PADDING_SAME), (Values{21, 32, 3}));
  EXPECT_EQ(result(CONVLET_PADDING_SAME_LOWER), (Values{10, 21, 32}));
}

TEST(Convolution, ReadsEachWeightLayout) {
  const float weights[] = {1, 2, 3, 4, 5, 6, 7, 8};
  auto desc = defaults(convlet_init_convolution_desc);
  desc.input_channels = desc.output_channels = desc.kernel_height = 2;
  desc.weights = weights;
  const auto result = [&](convlet_weight_layout layout) {
    desc.weight_layout = layout;
    return reference::convolve(desc, {1, 2, 1, 2}, {1000, 100, 10, 1}).values;
  };
  EXPECT_EQ(result(CONVLET_OHWI), (Values{1234, 5678}));
  EXPECT_EQ(result(CONVLET_HWIO), (Values{1357, 2468}));
  EXPECT_EQ(result(CONVLET_OIHW), (Values{1324, 5768}));
}

TEST(Checks, NoticeWrongValuesAndTouchedGaps) {
  Tensor tensor(plain(CONVLET_F32), {2, 1}, {1, NAN}, {.strides = {2, 1}});
  EXPECT_TRUE(holds(tensor, {1, NAN}));
  EXPECT_TRUE(holds(tensor, {1.5, NAN}, {0.5}));
  EXPECT_FALSE(holds(tensor, {1.5, NAN}, {0.4}));
  EXPECT_FALSE(holds(tensor, {1, 2}, {INFINITY}));
  static_cast<float*>(tensor.output().data)[1] = 0;
  EXPECT_FALSE(holds(tensor, {1, NAN}));
}

}  // namespace
}  // namespace convlet::test
