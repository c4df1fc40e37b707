#include "harness.h"

#include <fp16.h>
#include <pthreadpool.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>

namespace convlet::bench {
namespace {

// Data repeats with this prime period, because drawing millions of values takes longer than timing.
constexpr size_t kPeriod = 4093;

bool any_failed = false;

template <typename T, typename Convert>
void fill_normal(void* data, size_t count, Convert convert) {
  std::minstd_rand generator;
  std::normal_distribution<float> normal;
  T* values = static_cast<T*>(data);
  for (size_t i = 0; i < count; ++i) {
    values[i] = i < kPeriod ? convert(normal(generator)) : values[i - kPeriod];
  }
}

template <typename T>
void fill_integers(void* data, size_t count) {
  constexpr double kMax = std::numeric_limits<T>::max();
  fill_normal<T>(data, count,
                 [](float x) { return static_cast<T>(std::clamp(x / 4.0, -1.0, 1.0) * kMax); });
}

}  // namespace

Buffer Buffer::random(const Dtype& dtype, size_t count, float deviation) {
  Buffer buffer(count * dtype.bytes);
  if (dtype.id == CONVLET_F32) {
    fill_normal<float>(buffer.data(), count, [=](float x) { return x * deviation; });
  } else if (dtype.id == CONVLET_F16) {
    fill_normal<uint16_t>(buffer.data(), count,
                          [=](float x) { return fp16_ieee_from_fp32_value(x * deviation); });
  } else if (dtype.bytes == 1) {
    fill_integers<int8_t>(buffer.data(), count);
  } else if (dtype.bytes == 2) {
    fill_integers<int16_t>(buffer.data(), count);
  } else {
    fill_integers<int32_t>(buffer.data(), count);
  }
  return buffer;
}

void check(convlet_status status) {
  if (status != CONVLET_OK) throw std::runtime_error(convlet_last_error());
}

size_t element_count(const convlet_shape& shape) {
  return std::accumulate(shape.dims, shape.dims + shape.rank, size_t{1}, std::multiplies<>());
}

Session::Session(convlet_operator* op, const Dtype& dtype, const std::vector<convlet_shape>& shapes,
                 size_t threads)
    : op_(op),
      pool_(pthreadpool_create(threads), pthreadpool_destroy),
      executor_(convlet_pthreadpool_executor(pool_.get())) {
  check(convlet_setup(op, shapes.data(), shapes.size()));
  for (const convlet_shape& shape : shapes) {
    Buffer& buffer = buffers_.emplace_back(Buffer::random(dtype, element_count(shape)));
    inputs_.push_back({buffer.data(), buffer.bytes(), nullptr});
  }
  convlet_shape output_shape;
  check(convlet_output_shape(op, 0, &output_shape));
  Buffer& result = buffers_.emplace_back(element_count(output_shape) * dtype.bytes);
  output_ = {result.data(), result.bytes(), nullptr};
  check(convlet_workspace_bytes(op, threads, &workspace_bytes_));
  workspace_ = buffers_.emplace_back(workspace_bytes_).data();
}

void time_runs(benchmark::State& state, convlet_operator* op, const Dtype& dtype,
               const std::vector<convlet_shape>& shapes, size_t threads) {
  const Session session(op, dtype, shapes, threads);
  state.SetLabel(convlet_kernel_name(op));
  session.run();  // warms the caches
  for ([[maybe_unused]] auto iteration : state) session.run();
}

benchmark::internal::Benchmark* register_benchmark(
    const std::string& name, const std::function<void(benchmark::State&)>& body) {
  const auto guarded = [body](benchmark::State& state) {
    try {
      body(state);
    } catch (const std::runtime_error& error) {
      any_failed = true;
      state.SkipWithError(error.what());
    }
  };
  return benchmark::RegisterBenchmark(name.c_str(), guarded)->Unit(benchmark::kMicrosecond);
}

void add_benchmark(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  register_benchmark(name, body)->UseRealTime();
}

void add_threaded_benchmarks(const std::string& name,
                             const std::function<void(benchmark::State&, size_t threads)>& body) {
  for (const size_t threads : {1, 2}) {
    add_benchmark(name + "/threads:" + std::to_string(threads),
                  [=](benchmark::State& state) { body(state, threads); });
  }
}

int run_benchmarks(int argc, char** argv) {
  // There are hundreds of rows, so the default is brief. The user's own flag comes later and wins.
  std::string brief = "--benchmark_min_time=0.05";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, brief.data());
  int count = argc + 1;
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return EXIT_FAILURE;
  benchmark::AddCustomContext("convlet_isa", convlet_context_isa(nullptr));
  const size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return matched == 0 || any_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace convlet::bench
