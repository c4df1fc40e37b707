#include "base/error.h"

#include <cstdarg>
#include <cstdio>

namespace convlet {
namespace {

constexpr size_t kMessageBytes = 512;
thread_local char last_message[kMessageBytes];

}  // namespace

void fail(convlet_status status, const char* format, ...) {
  char message[kMessageBytes];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  set_last_error(message);
  throw Failure{status};
}

const char* last_error() { return last_message; }

void set_last_error(const char* message) {
  std::snprintf(last_message, sizeof last_message, "%s", message);
}

}  // namespace convlet
