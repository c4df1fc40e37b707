#pragma once

#include <convlet.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace convlet::test {

// An allocator that counts, can fail on demand, and hands out dirty memory.
class CountingAllocator {
 public:
  convlet_allocator get() { return {allocate, release, this}; }

  size_t calls() const { return calls_; }
  size_t bytes_requested() const { return bytes_requested_; }
  size_t live_blocks() const { return live_blocks_; }

  // Fails one allocation: the one after `successes` more.
  void fail_after(size_t successes) { failing_call_ = calls_ + successes; }
  bool has_failed() const { return calls_ > failing_call_; }
  void stop_failing() { failing_call_ = SIZE_MAX; }

  // Fails every allocation of more than `bytes`.
  void limit_blocks_to(size_t bytes) { block_limit_ = bytes; }

 private:
  static void* allocate(void* user, size_t bytes, size_t alignment);
  static void release(void* user, void* memory);

  std::atomic<size_t> calls_ = 0;
  std::atomic<size_t> bytes_requested_ = 0;
  std::atomic<size_t> live_blocks_ = 0;
  size_t failing_call_ = SIZE_MAX;
  size_t block_limit_ = SIZE_MAX;
};

}  // namespace convlet::test
