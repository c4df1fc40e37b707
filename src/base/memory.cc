#include "base/memory.h"

#include <algorithm>
#include <new>

namespace convlet {

convlet_allocator heap_allocator() {
  constexpr std::align_val_t kAlignment{kCacheLineBytes};
  return {
      .allocate = [](void*, size_t bytes,
                     size_t) { return ::operator new(bytes, kAlignment, std::nothrow); },
      .free = [](void*, void* memory) { ::operator delete(memory, kAlignment); },
      .user = nullptr,
  };
}

void* allocate_array(const convlet_allocator& source, size_t count, size_t element_bytes) {
  void* memory = nullptr;
  ptrdiff_t bytes = 0;
  if (!__builtin_mul_overflow(count, element_bytes, &bytes)) {
    memory = source.allocate(source.user, round_up(std::max<size_t>(bytes, 1), kCacheLineBytes),
                             kCacheLineBytes);
  }
  if (memory == nullptr) {
    fail(CONVLET_OUT_OF_MEMORY, "out of memory: could not allocate %.0f bytes",
         static_cast<double>(count) * static_cast<double>(element_bytes));
  }
  return memory;
}

}  // namespace convlet
