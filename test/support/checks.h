// Predicates for EXPECT_TRUE that explain their failures, and with them all that a test needs.
#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "support/calls.h"
#include "support/environment.h"
#include "support/executors.h"
#include "support/random.h"

namespace convlet::test {

using testing::AssertionResult;

AssertionResult ok(convlet_status status);

// The call failed with `expected` and a message that contains `cause`, usually a field's name.
AssertionResult refused(convlet_status status, convlet_status expected, std::string_view cause);
AssertionResult invalid(convlet_status status, std::string_view cause);
AssertionResult unsupported(convlet_status status, std::string_view cause);

// Each element equals the expected one or is within its tolerance, and the gaps are untouched.
// NaN matches NaN only. There is one tolerance for each element, one for all, or none.
AssertionResult holds(const Tensor& tensor, const Values& expected, const Values& tolerances = {});

// Runs `op`, which is set up, alone and then with every kind of executor and workspace. Each run
// must give the same bytes, which stay in the outputs. The outputs may not be inputs.
AssertionResult runs_alike_everywhere(const Operator& op, const Inputs& inputs,
                                      const Outputs& outputs);

}  // namespace convlet::test
