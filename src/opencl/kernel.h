// A kernel that several threads may enqueue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <mutex>

#include "opencl/device.h"

namespace convlet::opencl {

// Kernels index with 32 bits, which GPUs do faster.
inline constexpr size_t kMaxIndex = INT32_MAX;

// What the caller says about the command that a run enqueues.
struct Command {
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event* wait_list;
  cl_event* event;
};

class Kernel {
 public:
  struct Argument {
    template <class T>
    // NOLINTNEXTLINE(google-explicit-constructor,bugprone-sizeof-expression): T may be a handle.
    Argument(const T& value) : data(&value), bytes(sizeof value) {}

    const void* data;
    size_t bytes;
  };

  Kernel(const Device& device, cl_program program, const char* name);

  // Whole work groups run, so the kernel must ignore the items from `items` on.
  void enqueue(const Command& command, size_t items,
               std::initializer_list<Argument> arguments) const;

 private:
  Held<cl_kernel> kernel_;
  size_t group_items_ = 0;
  mutable std::mutex mutex_;  // a cl_kernel keeps its arguments until it is enqueued
};

}  // namespace convlet::opencl
