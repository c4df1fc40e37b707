#include "graph/memory_plan.h"

#include <algorithm>

namespace convlet {
namespace {

// Sorts by size and by offset share one instance, for the sake of code size.
struct Keyed {
  size_t key;
  size_t block;

  bool operator<(const Keyed& other) const {
    return key != other.key ? key < other.key : block < other.block;
  }
};

void sort(Vector<Keyed>& entries) {
  std::make_heap(entries.begin(), entries.end());
  std::sort_heap(entries.begin(), entries.end());
}

}  // namespace

MemoryPlan::MemoryPlan(const convlet_allocator& allocator, const Wiring& wiring,
                       std::span<const Step> steps)
    : wiring_(wiring), blocks_(allocator), block_of_(wiring.values().size(), kNone, allocator) {
  const size_t inputs = wiring.input_count();
  for (size_t i = 0; i < inputs; ++i) add_block(i, {Home::kInput, i});
  for (size_t i = 0; i < wiring.constants().size(); ++i)
    add_block(inputs + i, {Home::kConstant, i});
  for (size_t i = 0; i < wiring.outputs().size(); ++i)
    add_block(wiring.outputs()[i], {Home::kOutput, i});

  // Reading a reshape's output reads its input too.
  Vector<size_t> last_reads(wiring.values().size(), 0, allocator);
  for (size_t index = steps.size(); index-- > 0;) {
    const Step& step = steps[index];
    const bool is_view = step.op->is_reshape() && block_of_[step.outputs[0]] == kNone;
    for (const size_t value : step.inputs) {
      last_reads[value] =
          std::max(last_reads[value], is_view ? last_reads[step.outputs[0]] : index);
    }
  }
  const size_t first_in_arena = blocks_.size();
  for (size_t index = 0; index < steps.size(); ++index)
    assign_outputs(steps[index], index, last_reads);
  place_blocks(first_in_arena);
}

void MemoryPlan::add_block(size_t value, const Block& block) {
  block_of_[value] = blocks_.size();
  blocks_.push_back(block);
}

void MemoryPlan::assign_outputs(const Step& step, size_t index, Indices last_reads) {
  size_t twin = kNone;
  if (step.op->is_reshape()) {
    const size_t source = block_of_[step.inputs[0]];
    size_t& destination = block_of_[step.outputs[0]];
    Block& block = blocks_[source];
    if (destination != kNone) {
      if (block.home == Home::kArena && block.twin == kNone) block.twin = destination;
      return;
    }
    if (block.home == Home::kArena || block.home == Home::kConstant) {
      destination = source;
      return;
    }
    twin = source;
  }
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    const size_t value = step.outputs[i];
    if (block_of_[value] != kNone) continue;
    const size_t last_step = std::max(last_reads[value], index);
    if (const size_t reused = reusable_block(step, index); reused != kNone) {
      block_of_[value] = reused;
      blocks_[reused].last_step = last_step;
      continue;
    }
    const size_t bytes = round_up(step.op->outputs()[i].dense_bytes, kCacheLineBytes);
    add_block(value, {Home::kArena, kNone, bytes, index, last_step, twin});
  }
}

// The block of an input that the step may write its one output over, or kNone.
size_t MemoryPlan::reusable_block(const Step& step, size_t index) const {
  if (!step.op->works_in_place()) return kNone;
  const Operator::Port& output = step.op->outputs()[0];
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const Operator::Port& input = step.op->inputs()[i];
    const Block& block = blocks_[block_of_[step.inputs[i]]];
    if (block.home == Home::kArena && block.last_step == index && block.twin == kNone &&
        input.element_bytes == output.element_bytes && same_shape(input.shape, output.shape)) {
      return block_of_[step.inputs[i]];
    }
  }
  return kNone;
}

// The largest first, each in the lowest gap among the blocks that live at the same time.
void MemoryPlan::place_blocks(size_t first) {
  const auto blocks = std::span(blocks_).subspan(first);
  const convlet_allocator& allocator = blocks_.get_allocator().source;

  // For each block, the earlier ones that are alive at its first step: a range of `elders`.
  Vector<size_t> elders(allocator);
  Vector<size_t> bounds(blocks.size() + 1, 0, allocator);
  Vector<Keyed> by_size(allocator);
  for (size_t b = 0; b < blocks.size(); ++b) {
    const auto keep_if_alive = [&](size_t elder) {
      if (blocks[elder].last_step >= blocks[b].first_step) elders.push_back(elder);
    };
    if (b != 0) {
      for (size_t i = bounds[b - 1]; i < bounds[b]; ++i) keep_if_alive(elders[i]);
      keep_if_alive(b - 1);
    }
    bounds[b + 1] = elders.size();
    by_size.push_back({~blocks[b].bytes, b});
  }
  sort(by_size);

  Vector<Keyed> neighbours(allocator);
  for (const auto [key, b] : by_size) {
    Block& block = blocks[b];
    neighbours.clear();
    const auto meet = [&](size_t other) {
      if (blocks[other].position != kNone) neighbours.push_back({blocks[other].position, other});
    };
    for (size_t i = bounds[b]; i < bounds[b + 1]; ++i) meet(elders[i]);
    for (size_t i = b + 1; i < blocks.size() && blocks[i].first_step <= block.last_step; ++i)
      meet(i);
    sort(neighbours);
    size_t offset = 0;
    for (const auto [position, other] : neighbours) {
      if (position >= offset + block.bytes) break;
      offset = std::max(offset, position + blocks[other].bytes);
    }
    block.position = offset;
    arena_bytes_ = std::max(arena_bytes_, checked_add(offset, block.bytes, "the workspace"));
  }
}

convlet_output MemoryPlan::locate(const Block& block, const Buffers& buffers) const {
  switch (block.home) {
    case Home::kInput: {
      const convlet_input& input = buffers.inputs[block.position];
      return {const_cast<void*>(input.data), 0, input.strides};
    }
    case Home::kConstant:
      return {wiring_.constants()[block.position].data.get(), 0, nullptr};
    case Home::kOutput:
      return buffers.outputs[block.position];
    case Home::kArena:
      break;
  }
  if (block.twin != kNone) {
    const convlet_output twin = locate(blocks_[block.twin], buffers);
    if (twin.strides == nullptr) return twin;
  }
  return {buffers.arena + block.position, 0, nullptr};
}

}  // namespace convlet
