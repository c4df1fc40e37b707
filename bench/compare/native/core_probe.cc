// Tells whether CPUs really run side by side. A hypervisor may put two virtual CPUs on one core for
// seconds at a time, and then no library gains from a second thread.
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

namespace {

using Floats = float __attribute__((vector_size(16)));

// The time of a short loop that keeps a core's multipliers busy.
double multiply_seconds() {
  constexpr int kChains = 12;
  volatile float one = 1;
  const Floats factor = Floats{} + one;
  const auto start = std::chrono::steady_clock::now();
  Floats chains[kChains];
  for (Floats& chain : chains) chain = Floats{} + one;
  for (int step = 0; step < 50000; ++step) {
#pragma GCC unroll kChains
    for (Floats& chain : chains) chain *= factor;
  }
  for (const Floats& chain : chains) one = chain[0] + chain[1] + chain[2] + chain[3];
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The slowest of the loop's times on all of `cpus` at once.
double seconds_together(const int* cpus, int count) {
  std::vector<double> seconds(count);
  std::atomic<int> ready = 0;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      cpu_set_t set{};
      CPU_SET(cpus[i], &set);
      sched_setaffinity(0, sizeof set, &set);
      for (++ready; ready < count;) std::this_thread::yield();
      seconds[i] = multiply_seconds();
    });
  }
  threads.clear();
  return *std::max_element(seconds.begin(), seconds.end());
}

}  // namespace

// About 1 if the CPUs have a core each, and 2 if two share one.
extern "C" double slowdown_together(const int* cpus, int count) {
  return seconds_together(cpus, count) / seconds_together(cpus, 1);
}
