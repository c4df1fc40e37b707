// Times the operators through the C interface. docs/benchmarking.md lists the rows' names.
#include <cmath>
#include <string>
#include <vector>

#include "harness.h"
#include "layers.h"

namespace convlet::bench {
namespace {

constexpr float kDenormalDeviation = 1e-40F;

// A layer's descriptor, with the arrays that it points to.
class Convolution {
 public:
  Convolution(const Layer& layer, const Dtype& dtype, float deviation = 0.1F)
      : weights_(Buffer::random(dtype, layer.output_channels * layer.taps(), deviation)),
        bias_(layer.output_channels * sizeof(float)),
        // Keeps most quantized outputs from saturating.
        scales_(layer.output_channels, 1 / (32 * std::sqrt(static_cast<float>(layer.taps())))),
        shape_{4, {1, layer.size, layer.size, layer.input_channels}} {
    desc_ = layer.desc(dtype.type(1));
    desc_.weights = weights_.data();
    desc_.bias = bias_.data();
    if (dtype.is_quantized()) {
      desc_.input.zero_point = -128;  // as after a ReLU
      desc_.weight_scales = scales_.data();
    }
  }
  Convolution(const Convolution&) = delete;

  [[nodiscard]] Operator create() const {
    convlet_operator* op = nullptr;
    check(convlet_create_convolution(nullptr, &desc_, &op));
    return {op, convlet_destroy};
  }
  void setup(const Operator& op) const { check(convlet_setup(op.get(), &shape_, 1)); }
  [[nodiscard]] const convlet_shape& shape() const { return shape_; }

 private:
  Buffer weights_;
  Buffer bias_;
  std::vector<float> scales_;
  convlet_shape shape_;
  convlet_convolution_desc desc_{};
};

void time_convolution(benchmark::State& state, const Layer& layer, const Dtype& dtype,
                      const Convolution& convolution, size_t threads) {
  time_runs(state, convolution.create().get(), dtype, {convolution.shape()}, threads);
  const size_t outputs = layer.output_size() * layer.output_size() * layer.output_channels;
  state.counters["multiply_adds"] = {static_cast<double>(outputs * layer.taps()),
                                     benchmark::Counter::kIsIterationInvariantRate};
}

// Adds a benchmark of `step(convolution, op)`, where `op` is already set up.
template <typename Step>
void add_preparation(const std::string& name, const Layer& layer, const Dtype& dtype, Step step) {
  add_benchmark(name, [=](benchmark::State& state) {
    const Convolution convolution(layer, dtype);
    const Operator op = convolution.create();
    convolution.setup(op);
    state.SetLabel(convlet_kernel_name(op.get()));
    for ([[maybe_unused]] auto iteration : state) step(convolution, op);
  });
}

void add_convolutions(const std::vector<Layer>& layers, const Dtype& dtype) {
  for (const Layer& layer : layers) {
    const std::string name = std::string("/") + dtype.name + "/" + layer.name();
    add_threaded_benchmarks("convolution" + name, [=](benchmark::State& state, size_t threads) {
      time_convolution(state, layer, dtype, Convolution(layer, dtype), threads);
    });
    if (dtype.id == CONVLET_F32) {
      add_benchmark("denormal" + name + "/threads:1", [=](benchmark::State& state) {
        time_convolution(state, layer, dtype, Convolution(layer, dtype, kDenormalDeviation), 1);
      });
    }
    add_preparation("create" + name, layer, dtype,
                    [](const Convolution& c, const Operator&) { (void)c.create(); });
    // The first setup derives a transform's weights, and later ones reuse them.
    add_preparation("create_and_setup" + name, layer, dtype,
                    [](const Convolution& c, const Operator&) { c.setup(c.create()); });
    add_preparation("setup" + name, layer, dtype,
                    [](const Convolution& c, const Operator& op) { c.setup(op); });
  }
}

struct BinaryOperation {
  const char* name;
  decltype(&convlet_create_add) create;
};

void add_binary(const BinaryOperation& operation, const Dtype& dtype, const std::string& pattern,
                const convlet_shape& a, const convlet_shape& b) {
  const auto body = [=](benchmark::State& state, size_t threads) {
    convlet_binary_desc desc;
    convlet_init_binary_desc(&desc, sizeof desc);
    desc.a = dtype.type(0.02F);
    desc.b = dtype.type(0.03F);
    desc.output = dtype.type(0.05F);
    convlet_operator* created = nullptr;
    check(operation.create(nullptr, &desc, &created));
    const Operator op(created, convlet_destroy);
    time_runs(state, op.get(), dtype, {a, b}, threads);
    const size_t bytes = (2 * element_count(a) + element_count(b)) * dtype.bytes;
    state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(bytes));
  };
  add_threaded_benchmarks(std::string(operation.name) + "/" + dtype.name + "/" + pattern + "/" +
                              std::to_string(a.dims[0]) + "x" + std::to_string(a.dims[1]),
                          body);
}

void add_binaries(const BinaryOperation& operation, const Dtype& dtype) {
  // Pixels by channels: the networks' residual adds at both ends, and a 1080p RGB frame.
  constexpr size_t kShapes[][2] = {{49, 160}, {3136, 24}, {3136, 64}, {2073600, 3}};
  for (const auto& [pixels, channels] : kShapes) {
    const convlet_shape shape{2, {pixels, channels}};
    add_binary(operation, dtype, "same", shape, shape);
    add_binary(operation, dtype, "channel", shape, {1, {channels}});
    add_binary(operation, dtype, "pixel", shape, {2, {pixels, 1}});
    add_binary(operation, dtype, "scalar", shape, {0, {}});
  }
}

void add_all() {
  const std::vector<Layer> layers = read_layers();
  for (const Dtype& dtype : {kF32, kQs8, kF16}) add_convolutions(layers, dtype);

  constexpr Dtype kBinaryDtypes[] = {kF32,
                                     kF16,
                                     kQs8,
                                     {"qu8", CONVLET_QU8, 1},
                                     {"qs16", CONVLET_QS16, 2},
                                     {"u8", CONVLET_U8, 1},
                                     {"s8", CONVLET_S8, 1},
                                     {"s16", CONVLET_S16, 2},
                                     {"s32", CONVLET_S32, 4}};
  for (const Dtype& dtype : kBinaryDtypes) {
    add_binaries({"add", convlet_create_add}, dtype);
    add_binaries({"multiply", convlet_create_multiply}, dtype);
  }
}

}  // namespace
}  // namespace convlet::bench

// NOLINTNEXTLINE(bugprone-exception-escape): a bad layers.txt ends the program with its message.
int main(int argc, char** argv) {
  convlet::bench::add_all();
  return convlet::bench::run_benchmarks(argc, argv);
}
