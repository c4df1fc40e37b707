// ONNX Runtime's threads as a Convlet executor.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "convlet.h"
#include "plugin/ort.h"

namespace convlet::onnx {

// How many threads a session has. ONNX Runtime does not say, and a generous guess is no answer:
// Convlet would cut its work into pieces too small to be efficient. So the threads answer a roll
// call. A busy one may miss it, so it is repeated ever more rarely, and the largest count holds.
class ThreadCount {
 public:
  // A `given` count other than 0 is final.
  explicit ThreadCount(size_t given);

  // Called once for each run.
  size_t get(OrtKernelContext* context);

 private:
  const size_t most_;
  std::atomic<size_t> count_;
  std::atomic<uint64_t> runs_ = 0;
};

// The threads for one run.
class BorrowedThreads {
 public:
  explicit BorrowedThreads(OrtKernelContext* context) : context_(context) {}

  convlet_executor executor(size_t count) { return {parallel_for, this, count}; }
  // Throws if ONNX Runtime failed to run some tasks, which an executor has no way to report.
  void check() const;

 private:
  static void parallel_for(void* self, void (*task)(void*, size_t), void* arg, size_t count);

  OrtKernelContext* context_;
  Ort::Status failure_;
};

}  // namespace convlet::onnx
