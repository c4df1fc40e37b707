// Where each value lies during a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/memory.h"
#include "graph/schedule.h"
#include "graph/wiring.h"

namespace convlet {

class MemoryPlan {
 public:
  // The buffers of one run.
  struct Buffers {
    const convlet_input* inputs;
    const convlet_output* outputs;
    std::byte* arena;
  };

  MemoryPlan(const convlet_allocator& allocator, const Wiring& wiring, std::span<const Step> steps);

  // A multiple of a cache line.
  size_t arena_bytes() const { return arena_bytes_; }

  // Without its size, which operators do not need.
  convlet_output locate(size_t value, const Buffers& buffers) const {
    return locate(blocks_[block_of_[value]], buffers);
  }

 private:
  enum class Home : uint8_t { kInput, kConstant, kOutput, kArena };

  // Memory that values share: a reshape's two sides, and an input with what overwrites it.
  struct Block {
    Home home;
    size_t position;  // an index into its home, or an offset into the arena
    // The rest is for the arena.
    size_t bytes = 0;
    size_t first_step = 0;
    size_t last_step = 0;
    // A caller's buffer on the other side of a reshape. If it is dense, it serves instead.
    size_t twin = kNone;
  };

  void add_block(size_t value, const Block& block);
  void assign_outputs(const Step& step, size_t index, Indices last_reads);
  size_t reusable_block(const Step& step, size_t index) const;
  void place_blocks(size_t first);
  convlet_output locate(const Block& block, const Buffers& buffers) const;

  const Wiring& wiring_;
  Vector<Block> blocks_;  // those of the arena come last, by their first step
  Vector<size_t> block_of_;
  size_t arena_bytes_ = 0;
};

}  // namespace convlet
