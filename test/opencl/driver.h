// Stands between the library and the OpenCL loader, to count calls and make them fail.
#pragma once

#include <atomic>

namespace convlet::test::opencl {

enum class Fault { kNone, kNoPlatform, kNoDevice, kBadSource, kNoMemoryToCreate, kNoMemoryToRun };

// In force while it lives.
struct FaultScope {
  explicit FaultScope(Fault fault);
  ~FaultScope();
  FaultScope(const FaultScope&) = delete;
  FaultScope& operator=(const FaultScope&) = delete;
};

inline std::atomic<int> programs_built;
inline std::atomic<int> buffers_created;
inline std::atomic<int> kernels_enqueued;

}  // namespace convlet::test::opencl
