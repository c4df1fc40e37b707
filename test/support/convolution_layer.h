// A convolution with its weights and input shape, and random ones.
#pragma once

#include <string>
#include <vector>

#include "support/calls.h"
#include "support/random.h"

namespace convlet::test {

// The rows of the header's table of types.
enum class Arithmetic { kF32, kF32WithF16Weights, kF32WithQs8Weights, kF16, kQuantized, kS32 };
inline constexpr Arithmetic kArithmetics[] = {
    Arithmetic::kF32, Arithmetic::kF32WithF16Weights, Arithmetic::kF32WithQs8Weights,
    Arithmetic::kF16, Arithmetic::kQuantized,         Arithmetic::kS32};
const char* arithmetic_name(Arithmetic arithmetic);

struct Layer {
  // f32, unpadded, with a square kernel and no weights yet.
  Layer(Dims input, size_t output_channels, size_t kernel = 1, size_t groups = 1);

  size_t taps() const;  // of one output channel
  size_t weight_count() const { return taps() * fields.output_channels; }

  // These take stored values, so set the types first.
  void set_weights(const Values& values);
  void fill_weights(double value) { set_weights(Values(weight_count(), value)); }
  void set_bias(const Values& values);

  // Draws the types, weights, bias, rounding and clamp so that, on Random::values as the input,
  // the outputs spread over their range. `input_type`, if given, takes the place of a drawn one.
  void randomize(Random& random, Arithmetic arithmetic, const convlet_type* input_type = nullptr);

  // `fields`, pointing at this layer's arrays. An empty array is NULL.
  convlet_convolution_desc desc() const;

  // Passes copies of the arrays that end at guard pages and are gone when it returns.
  convlet_status try_create(const convlet_context* context, Operator& op) const;

  // Created and set up.
  Operator prepare(const convlet_context* context = nullptr) const;

  Dims input_dims;
  convlet_convolution_desc fields;
  Bytes weights;
  Bytes bias;
  std::vector<float> weight_scales;
  std::vector<int32_t> weight_zero_points;
};

std::string describe(const Layer& layer);

struct Range {
  size_t low;
  size_t high;
};

// A kind of layer. The image grows where the kernel would not fit.
struct Family {
  const char* name;
  Range batch = {1, 2};
  Range height = {1, 12};
  Range width = {1, 20};
  Range groups = {1, 1};
  Range group_inputs = {1, 1};
  Range group_outputs = {1, 1};
  Range kernel = {1, 1};
  Range stride = {1, 1};
  Range dilation = {1, 1};
  size_t max_padding = 0;  // if not 0, the SAME modes are drawn too
  bool square = false;     // rows and columns have the same kernel, stride and dilation
};

Layer random_layer(Random& random, const Family& family, Arithmetic arithmetic);

}  // namespace convlet::test
