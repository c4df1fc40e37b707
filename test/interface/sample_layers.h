#pragma once

#include <vector>

#include "support/convolution_checks.h"
#include "support/network.h"

namespace convlet::test {

// A padded layer with seeded weights.
inline Layer sample(Layer layer, Arithmetic arithmetic = Arithmetic::kF32) {
  Random random(layer.weight_count());
  layer.fields.padding = CONVLET_PADDING_SAME;
  layer.randomize(random, arithmetic);
  return layer;
}

inline Layer small_sample() { return sample(Layer({2, 4, 5, 3}, 6, 3)); }

// Layers that between them take every algorithm, and use threads and a workspace.
inline std::vector<Layer> varied_samples() {
  return {sample(Layer({1, 24, 24, 32}, 32, 3)),
          sample(Layer({1, 16, 16, 24}, 24, 3), Arithmetic::kQuantized),
          sample(Layer({1, 12, 12, 8}, 8, 9)),
          sample(Layer({1, 16, 16, 40}, 70), Arithmetic::kF32WithQs8Weights),
          sample(Layer({1, 24, 24, 40}, 40, 3, 40), Arithmetic::kF16),
          sample(Layer({1, 24, 24, 40}, 40, 1, 40), Arithmetic::kQuantized)};
}

// Strips, a follower, a constant, a reshape, and an output that needs a copy.
inline Network sample_network(const convlet_context* context = nullptr) {
  Network n(context);
  const Network::Value x = n.input(plain(CONVLET_F32), {1, 48, 48, 4});
  const Network::Value block = n.add(x, n.convolution(n.depthwise(n.convolution(x, 128)), 4));
  const Network::Value rows = n.reshape(block, {CONVLET_RESHAPE_INFER, 4});
  n.output(n.multiply(rows, n.constant(x.type, {4})));
  n.output(x);
  return n;
}

// An operator that is set up, with tensors to run it on.
struct Job {
  explicit Job(const Layer& layer, const convlet_context* context = nullptr)
      : op(layer.prepare(context)),
        input(layer.fields.input, layer.input_dims,
              Random(1).values(layer.fields.input.dtype, element_count(layer.input_dims))),
        output(layer.fields.output, output_dims(op)) {}

  // What `other`, set up for the same shape, writes for this job's input.
  Bytes result_of(const Operator& other, const convlet_executor* executor = nullptr,
                  Workspace workspace = Workspace::kForAllThreads) const {
    Tensor result(output.type(), output.dims());
    require(run(other, {&input}, {&result}, executor, workspace));
    return result.bytes();
  }
  Bytes result() const { return result_of(op); }

  Operator op;
  Tensor input;
  Tensor output;
};

}  // namespace convlet::test
