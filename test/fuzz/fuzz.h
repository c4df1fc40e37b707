// One libFuzzer program for all operators. To add one, put a source file in this folder that
// defines a Scenario.
#pragma once

#include <functional>
#include <vector>

#include "support/checks.h"

namespace convlet::test {

// A function that draws every choice from `random` and calls verify() on what must hold.
struct Scenario {
  explicit Scenario(void (*play)(Random& random));
};

// Stops the fuzzer with the reason.
void verify(const AssertionResult& result);

const convlet_context* any_context(Random& random);

// Overwrites an aligned word of a descriptor or shape with a value that tends to be mishandled.
void corrupt(Random& random, void* object, size_t bytes);

// What call_in_any_order needs to know about an operator.
struct Subject {
  std::vector<convlet_type> input_types;
  std::vector<convlet_type> output_types;
  // Input shapes that setup must accept.
  std::function<std::vector<Dims>()> draw_shapes;
  // Whether the outputs are the reference's for these inputs.
  std::function<AssertionResult(const Operator&, const Inputs&, const Outputs&)> check;
};

// Sets up, runs, clones and destroys `op` and its clones in random order, with good and bad
// arguments.
void call_in_any_order(Random& random, Operator op, const Subject& subject);

}  // namespace convlet::test
