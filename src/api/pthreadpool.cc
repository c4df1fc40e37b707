#include <pthreadpool.h>

#include "convlet.h"

convlet_executor convlet_pthreadpool_executor(pthreadpool* pool) {
  const auto parallel_for = [](void* threads, void (*task)(void*, size_t), void* arg,
                               size_t count) {
    pthreadpool_parallelize_1d(static_cast<pthreadpool*>(threads), task, arg, count, 0);
  };
  return {parallel_for, pool, pthreadpool_get_threads_count(pool)};
}
