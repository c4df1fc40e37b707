#include "support/executors.h"

#include <pthreadpool.h>

#include <array>
#include <atomic>
#include <memory>
#include <thread>
#include <utility>

namespace convlet::test {
namespace {

using Task = void (*)(void*, size_t);

constexpr size_t kManyThreads = 7;

void run_serially(void* /*pool*/, Task task, void* arg, size_t count) {
  for (size_t index = 0; index < count; ++index) task(arg, index);
}

void run_reversed(void* /*pool*/, Task task, void* arg, size_t count) {
  for (size_t index = count; index > 0; --index) task(arg, index - 1);
}

void run_on_new_threads(void* /*pool*/, Task task, void* arg, size_t count) {
  std::atomic<size_t> next = 0;
  std::array<std::thread, kManyThreads> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (size_t index = next++; index < count; index = next++) task(arg, index);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// ThreadSanitizer cannot see how the system's pthreadpool synchronizes, so two counters restate
// what it promises: tasks start after the call and end before its return. They do not order tasks.
void run_on_pool(void* executor, Task task, void* arg, size_t count) {
  static std::atomic<size_t> calls;
  static std::atomic<size_t> finished_tasks;
  std::pair<Task, void*> job{task, arg};
  const Task ordered = [](void* pointer, size_t index) {
    calls.load(std::memory_order_acquire);
    const auto [function, argument] = *static_cast<decltype(job)*>(pointer);
    function(argument, index);
    finished_tasks.fetch_add(1, std::memory_order_release);
  };
  const auto& pool = *static_cast<const convlet_executor*>(executor);
  calls.fetch_add(1, std::memory_order_release);
  pool.parallel_for(pool.pool, ordered, &job, count);
  finished_tasks.load(std::memory_order_acquire);
}

}  // namespace

const convlet_executor* pool_executor() {
  static const std::unique_ptr<pthreadpool, void (*)(pthreadpool*)> kPool(pthreadpool_create(2),
                                                                          pthreadpool_destroy);
  static convlet_executor library = convlet_pthreadpool_executor(kPool.get());
  static const convlet_executor kExecutor{run_on_pool, &library, library.threads};
  return &kExecutor;
}

const convlet_executor* serial_executor() {
  static constexpr convlet_executor kExecutor{run_serially, nullptr, 3};
  return &kExecutor;
}

const convlet_executor* reversed_executor() {
  static constexpr convlet_executor kExecutor{run_reversed, nullptr, 4};
  return &kExecutor;
}

const convlet_executor* oversubscribed_executor() {
  static constexpr convlet_executor kExecutor{run_on_new_threads, nullptr, kManyThreads};
  return &kExecutor;
}

}  // namespace convlet::test
