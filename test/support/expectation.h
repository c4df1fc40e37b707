// Compares an operator with a reference on real numbers, on every instruction set.
#pragma once

#include <cmath>
#include <cstring>
#include <functional>

#include "reference/operators.h"
#include "support/checks.h"

namespace convlet::test {

inline constexpr convlet_type kF32 = {CONVLET_F32, 1.0F, 0};

reference::Array real_values(const Tensor& tensor);

// A result may be off by `absolute + relative * |exact|` before it is clamped and then rounded to
// the nearest value of `type`.
struct Expectation {
  reference::Array exact;
  convlet_type type;
  double absolute = 0;
  double relative = 0;
  double min = -HUGE_VAL;
  double max = HUGE_VAL;
};

using Factory = std::function<Operator(const convlet_context*)>;

template <class Desc, class Create>
Factory factory(Create function, const Desc& desc) {
  return [=](const convlet_context* context) { return create(function, context, desc); };
}

// Also checks that a clone does the same, that threads change no byte, and that quantized results
// are the same bytes on every instruction set. If `in_place`, it runs on a copy of the input too.
AssertionResult computes(const Factory& make, const Inputs& inputs, const Expectation& expected,
                         const Layout& output_layout = {}, bool in_place = false);

// Runs `body` on the seeded cases of a test, until one fails.
void for_each_case(size_t count, const std::function<AssertionResult(Random&)>& body);

// Small dimensions, and one of up to `longest`.
Dims random_dims(Random& random, size_t rank, size_t longest);

// Floats within [-limit, limit], with a few NaNs and infinities if `with_specials`.
Tensor random_input(Random& random, const convlet_type& type, const Dims& dims, double limit,
                    bool with_specials);

// The default descriptor of an operator with one mistake, which the message must name.
template <class Desc>
struct Refusal {
  const char* cause;
  void (*spoil)(Desc&);
  convlet_status status = CONVLET_INVALID_ARGUMENT;
};

template <class Desc, class Create>
void expect_refusals(Create function, const Desc& valid,
                     std::initializer_list<Refusal<Desc>> refusals) {
  EXPECT_TRUE(ok(function(nullptr, &valid, nullptr)));
  EXPECT_TRUE(invalid(function(nullptr, nullptr, nullptr), "desc"));
  for (const Refusal<Desc>& refusal : refusals) {
    Desc desc = valid;
    refusal.spoil(desc);
    EXPECT_TRUE(refused(function(nullptr, &desc, nullptr), refusal.status, refusal.cause));
  }
}

// As C can, and C++ cannot.
template <class Enum>
void set_enum(Enum& field, int32_t value) {
  std::memcpy(&field, &value, sizeof field);
}

}  // namespace convlet::test
