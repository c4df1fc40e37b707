#include "opencl/kernel.h"

#include <algorithm>

#include "base/sizes.h"

namespace convlet::opencl {
namespace {

// A multiple of every GPU's warp. It is fixed because PoCL compiles a kernel anew for each size.
constexpr size_t kGroupItems = 128;

}  // namespace

Kernel::Kernel(const Device& device, cl_program program, const char* name)
    : kernel_(create(clCreateKernel, "clCreateKernel", program, name)) {
  check(clGetKernelWorkGroupInfo(kernel_.get(), device.id(), CL_KERNEL_WORK_GROUP_SIZE,
                                 sizeof group_items_, &group_items_, nullptr),
        "clGetKernelWorkGroupInfo");
  group_items_ = std::min(group_items_, kGroupItems);
}

void Kernel::enqueue(const Command& command, size_t items,
                     std::initializer_list<Argument> arguments) const {
  const std::lock_guard lock(mutex_);
  cl_uint index = 0;
  for (const Argument& argument : arguments) {
    check(clSetKernelArg(kernel_.get(), index++, argument.bytes, argument.data), "clSetKernelArg");
  }
  const size_t all_items = round_up(items, group_items_);
  check(clEnqueueNDRangeKernel(command.queue, kernel_.get(), 1, nullptr, &all_items, &group_items_,
                               command.wait_count, command.wait_list, command.event),
        "clEnqueueNDRangeKernel");
}

}  // namespace convlet::opencl
