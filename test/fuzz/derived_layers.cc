#include "support/derived_layers.h"

#include "fuzz/fuzz.h"

namespace convlet::test {
namespace {

// clang-format off
constexpr Family kTransposed = {
    .name = "transposed", .height = {1, 4}, .width = {1, 5}, .groups = {1, 4},
    .group_inputs = {1, 4}, .group_outputs = {1, 4}, .kernel = {1, 5}, .stride = {1, 4},
    .dilation = {1, 3}, .max_padding = 6};
// clang-format on

Arithmetic any_arithmetic(Random& random) {
  return kArithmetics[random.size(0, std::size(kArithmetics) - 1)];
}

template <class AnyLayer, class Create>
void play(Random& random, AnyLayer& layer, Create function, const std::function<Dims()>& draw) {
  const auto desc = layer.desc();
  const auto check = [&](const Operator& /*op*/, const Inputs& inputs, const Outputs& outputs) {
    return layer.gave(*inputs[0], *outputs[0]);
  };
  call_in_any_order(
      random, create(function, any_context(random), desc),
      {{desc.input}, {desc.output}, [&] { return std::vector<Dims>{draw()}; }, check});
}

void play_fully_connected(Random& random) {
  auto layer = FullyConnectedLayer::random(random, 70, any_arithmetic(random));
  play(random, layer, convlet_create_fully_connected, [&] {
    Dims dims(random.size(0, 3));
    for (size_t& size : dims) size = random.size(0, 3);
    dims.push_back(layer.pointwise.fields.input_channels);
    return dims;
  });
}

void play_transposed_convolution(Random& random) {
  auto layer = TransposedLayer::random(random, kTransposed, any_arithmetic(random));
  const Dims& least = layer.shared.input_dims;
  play(random, layer, convlet_create_transposed_convolution, [&] {
    return Dims{random.size(0, 2), least[1] + random.size(0, 2), least[2] + random.size(0, 3),
                least[3]};
  });
}

const Scenario kFullyConnected(play_fully_connected);
const Scenario kTransposedConvolution(play_transposed_convolution);

}  // namespace
}  // namespace convlet::test
