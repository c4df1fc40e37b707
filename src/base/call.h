// The first steps of a call from C.
#pragma once

#include <cstddef>
#include <exception>
#include <span>

#include "base/error.h"
#include "base/float_mode.h"
#include "convlet.h"

namespace convlet {

// Turns what `body` throws into a status.
template <class Body>
convlet_status report_failure(const Body& body) noexcept {
  try {
    body();
    return CONVLET_OK;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::exception&) {  // only the standard containers throw anything else
    set_last_error("out of memory: an array is too large");
    return CONVLET_OUT_OF_MEMORY;
  }
}

template <class Body>
convlet_status enter(const Body& body) noexcept {
  const FloatModeScope mode(FloatMode::kIeee);
  return report_failure(body);
}

template <class T>
T& required(T* pointer, const char* name) {
  CONVLET_REQUIRE(pointer != nullptr, "%s is NULL", name);
  return *pointer;
}

template <class T>
std::span<const T> required_array(const T* first, size_t count, const char* name) {
  CONVLET_REQUIRE(first != nullptr || count == 0, "%s is NULL", name);
  return {first, count};
}

}  // namespace convlet
