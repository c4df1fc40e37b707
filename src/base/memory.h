// All of the library's memory comes from the context's allocator, aligned to cache lines.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "base/sizes.h"
#include "convlet.h"

namespace convlet {

convlet_allocator heap_allocator();

// Fails with CONVLET_OUT_OF_MEMORY.
void* allocate_array(const convlet_allocator& source, size_t count, size_t element_bytes);

template <class T>
struct Allocator {
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;

  // NOLINTBEGIN(google-explicit-constructor): containers convert allocators implicitly.
  Allocator(const convlet_allocator& from) : source(from) {}
  template <class U>
  Allocator(const Allocator<U>& other) : source(other.source) {}
  // NOLINTEND(google-explicit-constructor)

  T* allocate(size_t count) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
    return static_cast<T*>(allocate_array(source, count, sizeof(T)));
  }
  void deallocate(T* memory, size_t /*count*/) { source.free(source.user, memory); }
  bool operator==(const Allocator& other) const {
    return source.free == other.source.free && source.user == other.source.user;
  }

  convlet_allocator source;
};

template <class T>
using Vector = std::vector<T, Allocator<T>>;

// Destroys an object, through its first base class too, and returns its memory.
struct Deleter {
  template <class T>
  void operator()(T* object) const {
    object->~T();
    source.free(source.user, const_cast<std::remove_const_t<T>*>(object));
  }

  convlet_allocator source;
};

template <class T>
using Owned = std::unique_ptr<T, Deleter>;

// Bytes that are not initialized.
using Buffer = Owned<std::byte>;

inline Buffer make_buffer(const convlet_allocator& source, size_t bytes) {
  return Buffer(static_cast<std::byte*>(allocate_array(source, bytes, 1)), Deleter{source});
}

template <class T, class... Arguments>
Owned<T> make_owned(const convlet_allocator& source, Arguments&&... arguments) {
  Buffer memory = make_buffer(source, sizeof(T));
  Owned<T> object(new (memory.get()) T(std::forward<Arguments>(arguments)...), Deleter{source});
  static_cast<void>(memory.release());
  return object;
}

template <class T, class... Arguments>
std::shared_ptr<T> make_shared(const convlet_allocator& source, Arguments&&... arguments) {
  return std::allocate_shared<T>(Allocator<T>(source), std::forward<Arguments>(arguments)...);
}

// Lays arrays out one after another in a piece of scratch memory.
class ScratchLayout {
 public:
  // Returns the array's offset.
  size_t add(size_t bytes) {
    return std::exchange(bytes_, bytes_ + round_up(bytes, kCacheLineBytes));
  }
  size_t bytes() const { return bytes_; }

 private:
  size_t bytes_ = 0;
};

}  // namespace convlet
