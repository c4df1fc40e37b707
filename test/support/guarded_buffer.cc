#include "support/guarded_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

namespace convlet::test {

GuardedBuffer::GuardedBuffer(size_t size, Edge edge, uint8_t filler) : size_(size) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t accessible = (size + page - 1) / page * page;
  const size_t mapped = accessible + 2 * page;
  void* mapping = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<uint8_t*>(mapping), Unmap{mapped}};
  pages_ = {mapping_.get() + page, accessible};
  // qemu refuses an empty range.
  if (accessible != 0 && mprotect(pages_.data(), accessible, PROT_READ | PROT_WRITE) != 0) {
    throw std::bad_alloc();
  }
  std::memset(pages_.data(), filler, accessible);
  data_ = pages_.data() + (edge == Edge::kEnd ? accessible - size : 0);
}

void GuardedBuffer::Unmap::operator()(uint8_t* mapping) const { munmap(mapping, bytes); }

}  // namespace convlet::test
