#pragma once
#include "convlet.h"
#include "plugin/ort.h"
namespace convlet::onnx {
struct ThreadCount {
  size_t count;
};
class BorrowedThreads {
 public:
  BorrowedThreads(OrtKernelContext* context, ThreadCount& count)
      : context_(context), count_(count) {}
  convlet_executor executor() {
    return {[](void* self, void (*task)(void*, size_t), void* arg, size_t count) {
              const Ort::Status status(Ort::GetApi().KernelContext_ParallelFor(
                  static_cast<BorrowedThreads*>(self)->context_, task, count, 0, arg));
            },
            this, count_.count};
  }

 private:
  OrtKernelContext* context_;
  ThreadCount& count_;
};
}  // namespace convlet::onnx
