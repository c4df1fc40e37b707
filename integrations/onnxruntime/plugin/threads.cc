#include "plugin/threads.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace convlet::onnx {
namespace {

// Ample for a sleeping thread to wake.
constexpr std::chrono::milliseconds kRollCallTime{2};

// Each task holds its thread until the time is up, so that the other tasks go to other threads.
size_t roll_call(OrtKernelContext* context, size_t most) {
  struct Roll {
    size_t most;
    std::chrono::steady_clock::time_point end = std::chrono::steady_clock::now() + kRollCallTime;
    std::mutex mutex{};
    std::condition_variable complete{};
    std::set<std::thread::id> present{};
  } roll{most};
  const auto answer = [](void* argument, size_t /*index*/) {
    Roll& roll = *static_cast<Roll*>(argument);
    std::unique_lock lock(roll.mutex);
    roll.present.insert(std::this_thread::get_id());
    if (roll.present.size() == roll.most) roll.complete.notify_all();
    roll.complete.wait_until(lock, roll.end, [&] { return roll.present.size() == roll.most; });
  };
  Ort::KernelContext(context).ParallelFor(answer, most, 0, &roll);
  return roll.present.size();
}

}  // namespace

ThreadCount::ThreadCount(size_t given)
    : most_(given != 0 ? given : std::thread::hardware_concurrency()),
      count_(std::max<size_t>(given, 1)) {}

size_t ThreadCount::get(OrtKernelContext* context) {
  size_t known = count_;
  if (known >= most_) return known;
  if (std::has_single_bit(++runs_)) {
    const size_t present = roll_call(context, most_);
    while (known < present && !count_.compare_exchange_weak(known, present)) {
    }
  }
  return count_;
}

void BorrowedThreads::check() const {
  if (!failure_.IsOK()) throw Ort::Exception(failure_.GetErrorMessage(), failure_.GetErrorCode());
}

void BorrowedThreads::parallel_for(void* self, void (*task)(void*, size_t), void* arg,
                                   size_t count) {
  if (count == 0) return;
  auto& threads = *static_cast<BorrowedThreads*>(self);
  Ort::Status status(
      Ort::GetApi().KernelContext_ParallelFor(threads.context_, task, count, 0, arg));
  if (!status.IsOK()) threads.failure_ = std::move(status);
}

}  // namespace convlet::onnx
