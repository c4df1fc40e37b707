#include "opencl/driver.h"

#include <convlet_opencl.h>
#include <dlfcn.h>

#include <string>

namespace convlet::test::opencl {
namespace {

Fault current = Fault::kNone;

}  // namespace

FaultScope::FaultScope(Fault fault) { current = fault; }
FaultScope::~FaultScope() { current = Fault::kNone; }

}  // namespace convlet::test::opencl

using namespace convlet::test::opencl;

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  constexpr cl_int kPlatformNotFound = -1001;  // the loader's code
  if (current == Fault::kNoPlatform) return kPlatformNotFound;
  return REAL(clGetPlatformIDs)(capacity, platforms, count);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
  if (current == Fault::kNoDevice) return CL_DEVICE_NOT_FOUND;
  return REAL(clGetDeviceIDs)(platform, type, capacity, devices, count);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* user) {
  ++programs_built;
  std::string all = options;
  if (current == Fault::kBadSource) all += " -DkBias=spoiled.by_a_test";
  return REAL(clBuildProgram)(program, count, devices, all.c_str(), notify, user);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* code) {
  ++buffers_created;
  if (current != Fault::kNoMemoryToCreate) {
    return REAL(clCreateBuffer)(context, flags, bytes, host, code);
  }
  *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t* offset, const size_t* items, const size_t* group,
                              cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  ++kernels_enqueued;
  if (current == Fault::kNoMemoryToRun) return CL_OUT_OF_RESOURCES;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, items, group, wait_count,
                                      wait_list, event);
}
