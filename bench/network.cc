// Prints a network's time step by step.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "networks.h"

namespace convlet::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr char kUsage[] = "Usage: bench_network mobilenetv2|resnet18 f32|f16|qs8 THREADS [unfused]";
constexpr auto kDuration = std::chrono::milliseconds(500);

struct Step {
  const char* nodes;
  const char* kernels;
  Microseconds best;
};

struct Stopwatch {
  static void after_step(void* user, const char* nodes, const char* kernels) {
    auto& self = *static_cast<Stopwatch*>(user);
    const Microseconds time = Clock::now() - self.last;
    if (self.next == self.steps.size()) self.steps.push_back({nodes, kernels, time});
    Step& step = self.steps[self.next++];
    step.best = std::min(step.best, time);
    self.last = Clock::now();
  }

  std::vector<Step> steps;
  size_t next = 0;
  Clock::time_point last;
};

const Dtype& dtype_named(std::string_view name) {
  for (const Dtype* dtype : {&kF32, &kF16, &kQs8}) {
    if (name == dtype->name) return *dtype;
  }
  throw std::runtime_error(kUsage);
}

void profile(const std::string& name, const Dtype& dtype, size_t threads, bool unfused) {
  Stopwatch stopwatch;
  convlet_graph_desc desc;
  convlet_init_graph_desc(&desc, sizeof desc);
  desc.after_step = Stopwatch::after_step;
  desc.user = &stopwatch;
  desc.unfused = unfused ? 1 : 0;
  const Operator network = make_network(name, dtype, desc);
  const Session session(network.get(), dtype, {{4, {1, 224, 224, 3}}}, threads);

  Microseconds best = Microseconds::max();
  for (const auto end = Clock::now() + kDuration; Clock::now() < end;) {
    stopwatch.next = 0;
    const auto start = stopwatch.last = Clock::now();
    session.run();
    best = std::min<Microseconds>(best, Clock::now() - start);
  }
  std::printf("Best times in microseconds\n");
  for (const Step& step : stopwatch.steps) {
    std::printf("%8.1f  %s\n%12s%s\n", step.best.count(), step.nodes, "", step.kernels);
  }
  std::printf("%8.1f  the whole run: %s, workspace %zu bytes\n", best.count(),
              convlet_kernel_name(network.get()), session.workspace_bytes());
}

}  // namespace
}  // namespace convlet::bench

int main(int argc, char** argv) try {
  using namespace convlet::bench;
  const bool unfused = argc == 5 && std::string_view(argv[4]) == "unfused";
  const long threads = argc == 4 || unfused ? std::strtol(argv[3], nullptr, 10) : 0;
  if (threads < 1 || threads > 256) throw std::runtime_error(kUsage);
  profile(argv[1], dtype_named(argv[2]), threads, unfused);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
