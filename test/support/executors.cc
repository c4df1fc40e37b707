#include "support/executors.h"

#include <pthreadpool.h>

#include <array>
#include <atomic>
#include <memory>
#include <thread>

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

}  // namespace

const convlet_executor* pool_executor() {
  static const std::unique_ptr<pthreadpool, void (*)(pthreadpool*)> kPool(pthreadpool_create(2),
                                                                          pthreadpool_destroy);
  static const convlet_executor kExecutor = convlet_pthreadpool_executor(kPool.get());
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
