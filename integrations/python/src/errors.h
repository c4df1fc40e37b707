// Exceptions that reach Python. None needs the GIL.
#pragma once

#include <convlet.h>
#include <nanobind/nanobind.h>

#include <stdexcept>

namespace convlet::python {

namespace nb = nanobind;

struct UnsupportedError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfMemoryError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check(convlet_status status) {
  if (status == CONVLET_OK) return;
  if (status == CONVLET_UNSUPPORTED) throw UnsupportedError(convlet_last_error());
  if (status == CONVLET_OUT_OF_MEMORY) throw OutOfMemoryError(convlet_last_error());
  throw nb::value_error(convlet_last_error());
}

// Needs the GIL. The format is that of Python's str.format.
template <class... Values>
[[noreturn]] void raise(PyObject* type, const char* format, const Values&... values) {
  PyErr_SetObject(type, nb::str(format).format(values...).ptr());
  throw nb::python_error();
}

}  // namespace convlet::python
