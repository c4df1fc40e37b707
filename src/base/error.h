// Failures travel as exceptions from where they are found to the C interface. Tasks never throw.
#pragma once

#include <new>

#include "convlet.h"

namespace convlet {

struct Failure {
  convlet_status status;
};

// Records this thread's message, which may quote the previous one, and throws a Failure.
[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] void fail(convlet_status status,
                                                             const char* format, ...);

const char* last_error();
void set_last_error(const char* message);

// Runs the body of a C entry point.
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

}  // namespace convlet

// A macro, so that the compiler checks the format and the arguments cost nothing on success.
#define CONVLET_REQUIRE(condition, ...) \
  ((condition) ? void() : ::convlet::fail(CONVLET_INVALID_ARGUMENT, __VA_ARGS__))
