// One device of a cl_context, and the programs that have been built for it.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "opencl/runtime.h"

namespace convlet::opencl {

// The build embeds these from kernels/. Each program starts with kCommonSource.
struct Source {
  const char* name;
  const char* text;
};
extern const char kCommonSource[];
extern const Source kBinarySource;
extern const Source kConvolutionSource;

class Device {
 public:
  explicit Device(const convlet_opencl_context_desc& desc);

  cl_context context() const { return context_.get(); }
  cl_device_id id() const { return id_; }
  size_t lanes() const { return lanes_; }

  // Builds the program the first time that it is asked for with these options.
  cl_program program(const Source& source, const std::string& options) const;

  // A buffer that kernels may read.
  template <class T>
  Held<cl_mem> upload(std::span<T> values) const {
    return create(clCreateBuffer, "clCreateBuffer", context(),
                  CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, values.size_bytes(), values.data());
  }

 private:
  Held<cl_program> build(const Source& source, const std::string& options) const;

  cl_device_id id_;
  Held<cl_context> context_;
  size_t lanes_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<const Source*, std::string>, Held<cl_program>> programs_;
};

}  // namespace convlet::opencl
