// Failures travel as exceptions from where they are found to the C interface. Tasks never throw.
#pragma once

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

}  // namespace convlet

// A macro, so that the compiler checks the format and the arguments cost nothing on success.
#define CONVLET_REQUIRE(condition, ...) \
  ((condition) ? void() : ::convlet::fail(CONVLET_INVALID_ARGUMENT, __VA_ARGS__))
