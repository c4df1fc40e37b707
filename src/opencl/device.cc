#include "opencl/device.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/error.h"

namespace convlet::opencl {
namespace {

cl_device_id default_device() {
  // Without a platform, the loader returns an error and leaves the count alone.
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  if (count == 0) fail(CONVLET_UNSUPPORTED, "no OpenCL platform is installed");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  constexpr cl_device_type kPreferred[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
  for (const cl_device_type type : kPreferred) {
    for (cl_platform_id platform : platforms) {
      cl_device_id device = nullptr;
      if (clGetDeviceIDs(platform, type, 1, &device, nullptr) == CL_SUCCESS) return device;
    }
  }
  fail(CONVLET_UNSUPPORTED, "none of the %u OpenCL platforms has a device", count);
}

cl_device_id chosen_device(const convlet_opencl_context_desc& desc) {
  if (desc.device != nullptr) return desc.device;
  if (desc.context == nullptr) return default_device();
  cl_uint count = 0;
  check(clGetContextInfo(desc.context, CL_CONTEXT_NUM_DEVICES, sizeof count, &count, nullptr),
        "clGetContextInfo");
  std::vector<cl_device_id> devices(count);
  check(clGetContextInfo(desc.context, CL_CONTEXT_DEVICES, std::span(devices).size_bytes(),
                         devices.data(), nullptr),
        "clGetContextInfo");
  return devices.at(0);
}

Held<cl_context> chosen_context(cl_context given, cl_device_id device) {
  if (given != nullptr) {
    check(clRetainContext(given), "clRetainContext");
    return Held<cl_context>(given);
  }
  const auto platform = device_info<cl_context_properties>(device, CL_DEVICE_PLATFORM);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, platform, 0};
  return create(clCreateContext, "clCreateContext", properties, 1, &device, nullptr, nullptr);
}

std::string build_log(cl_program program, cl_device_id device) {
  size_t bytes = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
  std::string log(bytes, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log.data(), nullptr);
  return log;
}

}  // namespace

Device::Device(const convlet_opencl_context_desc& desc)
    : id_(chosen_device(desc)), context_(chosen_context(desc.context, id_)), lanes_(desc.lanes) {
  CONVLET_REQUIRE(lanes_ == 0 || lanes_ == 4 || lanes_ == 8 || lanes_ == 16,
                  "lanes is %zu; expected 0, 4, 8 or 16", lanes_);
  if (lanes_ == 0) {
    const auto preferred = device_info<cl_uint>(id_, CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT);
    lanes_ = std::bit_floor(std::clamp<size_t>(preferred, 4, 16));
  }
  // An embedded device may round toward zero, which would change the results.
  const auto floats = device_info<cl_device_fp_config>(id_, CL_DEVICE_SINGLE_FP_CONFIG);
  if ((floats & CL_FP_ROUND_TO_NEAREST) == 0) {
    fail(CONVLET_UNSUPPORTED, "the device does not round floats to nearest");
  }
  if (device_info<cl_bool>(id_, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) {
    fail(CONVLET_UNSUPPORTED, "the device is not little-endian");
  }
}

cl_program Device::program(const Source& source, const std::string& options) const {
  const std::lock_guard lock(mutex_);
  Held<cl_program>& cached = programs_[{&source, options}];
  if (!cached) cached = build(source, options);
  return cached.get();
}

Held<cl_program> Device::build(const Source& source, const std::string& options) const {
  const char* texts[] = {kCommonSource, source.text};
  Held<cl_program> built = create(clCreateProgramWithSource, "clCreateProgramWithSource", context(),
                                  std::size(texts), texts, nullptr);
  // Some drivers print their warnings, and the library never prints.
  const std::string all_options = "-cl-std=CL1.2 -w " + options;
  const cl_int code = clBuildProgram(built.get(), 1, &id_, all_options.c_str(), nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE) {
    failure_details() = build_log(built.get(), id_);
    fail(CONVLET_UNSUPPORTED, "the device's compiler could not build %s with %s", source.name,
         all_options.c_str());
  }
  check(code, "clBuildProgram");
  return built;
}

}  // namespace convlet::opencl
