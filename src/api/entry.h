// What the C entry points have in common. Each operator's create call has its own source file,
// so that a static link takes only the operators that a program uses.
#pragma once

#include "base/context.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/memory.h"
#include "convlet.h"
#include "operators/operator.h"

namespace convlet {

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

// The caller's context, or the default one for NULL.
Context context_or_default(const convlet_context* context);

// `validate()` checks the descriptor and returns what `make(context, checked)` builds from.
template <class Validate, class Make>
convlet_status create_operator(const convlet_context* context, convlet_operator** out,
                               const Validate& validate, const Make& make) noexcept {
  return enter([&] {
    if (out != nullptr) *out = nullptr;
    const auto checked = validate();
    const Context chosen = context_or_default(context);
    if (out != nullptr) *out = make(chosen, checked).release();
  });
}

}  // namespace convlet
