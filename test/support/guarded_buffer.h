#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace convlet::test {

// Which end of a buffer touches its guard page.
enum class Edge { kEnd, kStart };

// Memory between two inaccessible pages, so that a stray access at the chosen edge faults even
// without a sanitizer.
class GuardedBuffer {
 public:
  GuardedBuffer(size_t size, Edge edge, uint8_t filler);

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }

  // All the accessible pages: the buffer and the slack at its other end.
  std::span<uint8_t> pages() const { return pages_; }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(uint8_t* mapping) const;
  };

  std::unique_ptr<uint8_t, Unmap> mapping_;
  std::span<uint8_t> pages_;
  uint8_t* data_;
  size_t size_;
};

}  // namespace convlet::test
