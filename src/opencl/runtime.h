// OpenCL's calls and objects in this library's terms: failures throw, and handles have owners.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "convlet_opencl.h"

namespace convlet::opencl {

// Fails with the status that suits `code`, naming the call that returned it.
void check(cl_int code, const char* call);

// Goes below the message of this thread's next failure. A message has no room for a build log.
std::string& failure_details();

struct Release {
  void operator()(cl_context context) const { clReleaseContext(context); }
  void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
  void operator()(cl_mem buffer) const { clReleaseMemObject(buffer); }
  void operator()(cl_program program) const { clReleaseProgram(program); }
};

template <class Handle>
using Held = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Calls a clCreate function, whose last argument takes the error code.
template <class Function, class... Arguments>
auto create(Function function, const char* call, Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  const auto handle = function(arguments..., &code);
  check(code, call);
  return Held<decltype(handle)>(handle);
}

template <class T>
T device_info(cl_device_id device, cl_device_info name) {
  T value{};
  check(clGetDeviceInfo(device, name, sizeof value, &value, nullptr), "clGetDeviceInfo");
  return value;
}

template <class T>
T buffer_info(cl_mem buffer, cl_mem_info name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle.
  check(clGetMemObjectInfo(buffer, name, sizeof value, &value, nullptr), "clGetMemObjectInfo");
  return value;
}

}  // namespace convlet::opencl
