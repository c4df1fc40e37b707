#include "opencl/runtime.h"

#include "base/error.h"

namespace convlet::opencl {

void check(cl_int code, const char* call) {
  const auto fail_as = [&](convlet_status status, const char* meaning) {
    fail(status, "%s returned %d: %s", call, code, meaning);
  };
  switch (code) {
    case CL_SUCCESS:
      return;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
      return fail_as(CONVLET_OUT_OF_MEMORY, "the device is out of memory");
    case CL_INVALID_BUFFER_SIZE:
      return fail_as(CONVLET_OUT_OF_MEMORY, "the device has no memory for a buffer of this size");
    case CL_OUT_OF_HOST_MEMORY:
      return fail_as(CONVLET_OUT_OF_MEMORY, "the host is out of memory");
    case CL_INVALID_CONTEXT:
      return fail_as(CONVLET_INVALID_ARGUMENT, "an object is not of the operator's cl_context");
    case CL_INVALID_DEVICE:
    case CL_INVALID_PROGRAM_EXECUTABLE:
      return fail_as(CONVLET_INVALID_ARGUMENT, "the device is not the context's");
    case CL_INVALID_EVENT_WAIT_LIST:
      return fail_as(CONVLET_INVALID_ARGUMENT, "wait_list does not hold wait_count events");
    default:
      // The CL_INVALID_ codes are those from CL_INVALID_VALUE down.
      return fail_as(code <= CL_INVALID_VALUE ? CONVLET_INVALID_ARGUMENT : CONVLET_UNSUPPORTED,
                     "CL/cl.h names this code");
  }
}

std::string& failure_details() {
  thread_local std::string details;
  return details;
}

}  // namespace convlet::opencl
