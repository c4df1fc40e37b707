#include "threads.h"

#include <pthreadpool.h>

#include <algorithm>
#include <map>
#include <thread>

#include "errors.h"

namespace convlet::python {
namespace {

// By size. A pool is never destroyed: a daemon thread may still be using it at exit.
std::map<size_t, pthreadpool_t> pools;

}  // namespace

convlet_executor shared_executor(int64_t threads) {
  if (threads < 1) raise(PyExc_ValueError, "threads is {}; expected 1 or more", threads);
  static const int64_t kCpus = std::thread::hardware_concurrency();
  threads = std::min(threads, kCpus);
  if (threads <= 1) return convlet_pthreadpool_executor(nullptr);
  pthreadpool_t& pool = pools[threads];
  if (pool == nullptr) pool = pthreadpool_create(threads);
  if (pool == nullptr) throw OutOfMemoryError("out of memory: could not create a thread pool");
  return convlet_pthreadpool_executor(pool);
}

void forget_thread_pools() { pools.clear(); }

}  // namespace convlet::python
