#include "support/counting_allocator.h"

#include <bit>
#include <cstdlib>
#include <cstring>

namespace convlet::test {

void* CountingAllocator::allocate(void* user, size_t bytes, size_t alignment) {
  auto& self = *static_cast<CountingAllocator*>(user);
  if (self.calls_++ == self.failing_call_ || bytes > self.block_limit_) return nullptr;
  // A request that breaks the interface's promise fails, and with it the test.
  if (!std::has_single_bit(alignment) || bytes % alignment != 0) return nullptr;
  void* memory = alignment < sizeof(void*) ? std::malloc(bytes) : aligned_alloc(alignment, bytes);
  if (memory == nullptr) return nullptr;
  self.bytes_requested_ += bytes;
  ++self.live_blocks_;
  return std::memset(memory, 0xFF, bytes);
}

void CountingAllocator::release(void* user, void* memory) {
  if (memory != nullptr) --static_cast<CountingAllocator*>(user)->live_blocks_;
  std::free(memory);
}

}  // namespace convlet::test
