// What every operator's benchmark needs: data, an operator that is set up, and the timed loop.
#pragma once

#include <benchmark/benchmark.h>
#include <convlet.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace convlet::bench {

struct Dtype {
  const char* name;
  convlet_dtype id;
  size_t bytes;

  [[nodiscard]] bool is_quantized() const {
    return id == CONVLET_QU8 || id == CONVLET_QS8 || id == CONVLET_QS16;
  }
  // `scale` counts only for a quantized type.
  [[nodiscard]] convlet_type type(float scale) const { return {id, is_quantized() ? scale : 1, 0}; }
};

inline constexpr Dtype kF32{"f32", CONVLET_F32, 4};
inline constexpr Dtype kF16{"f16", CONVLET_F16, 2};
inline constexpr Dtype kQs8{"qs8", CONVLET_QS8, 1};

// Bytes that start on a cache line.
class Buffer {
 public:
  explicit Buffer(size_t bytes) : lines_((bytes + sizeof(Line) - 1) / sizeof(Line)) {}

  // Normally distributed, as weights are: floats with this deviation, or integers that fill
  // their type.
  static Buffer random(const Dtype& dtype, size_t count, float deviation = 1);

  [[nodiscard]] void* data() { return lines_.data(); }
  [[nodiscard]] size_t bytes() const { return lines_.size() * sizeof(Line); }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines_;
};

using Operator = std::unique_ptr<convlet_operator, decltype(&convlet_destroy)>;

// Throws Convlet's last error.
void check(convlet_status status);

size_t element_count(const convlet_shape& shape);

// An operator of one output, set up with random inputs, a workspace and threads.
class Session {
 public:
  Session(convlet_operator* op, const Dtype& dtype, const std::vector<convlet_shape>& shapes,
          size_t threads);

  void run() const {
    check(convlet_run(op_, inputs_.data(), inputs_.size(), &output_, 1, workspace_,
                      workspace_bytes_, &executor_));
  }
  [[nodiscard]] size_t workspace_bytes() const { return workspace_bytes_; }

 private:
  convlet_operator* op_;
  // It ends with the session, so that its workers do not spin through the next one.
  std::unique_ptr<pthreadpool, void (*)(pthreadpool*)> pool_;
  convlet_executor executor_;
  std::vector<Buffer> buffers_;
  std::vector<convlet_input> inputs_;
  convlet_output output_{};
  void* workspace_ = nullptr;
  size_t workspace_bytes_ = 0;
};

// Times the runs of a session. The row's label is the kernel's name.
void time_runs(benchmark::State& state, convlet_operator* op, const Dtype& dtype,
               const std::vector<convlet_shape>& shapes, size_t threads);

// An exception from `body` becomes the row's error.
benchmark::internal::Benchmark* register_benchmark(
    const std::string& name, const std::function<void(benchmark::State&)>& body);

// The same, timed by the wall clock.
void add_benchmark(const std::string& name, const std::function<void(benchmark::State&)>& body);

// Adds NAME/threads:1 and NAME/threads:2.
void add_threaded_benchmarks(const std::string& name,
                             const std::function<void(benchmark::State&, size_t threads)>& body);

// Runs the benchmarks that the command line selects. Returns the program's exit status.
int run_benchmarks(int argc, char** argv);

}  // namespace convlet::bench
