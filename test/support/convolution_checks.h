#pragma once

#include <string>

#include "reference/convolution.h"
#include "support/checks.h"
#include "support/convolution_layer.h"

namespace convlet::test {

// The second part of the kernel's name: "gemm", "igemm", "depthwise", "winograd" and so on.
std::string algorithm_of(const Operator& op);

// `output` holds `expected`, within the bound of the algorithm that `op` chose.
AssertionResult holds_result(const Operator& op, const Tensor& output,
                             const reference::ConvolutionResult& expected);

// The layer gives the reference's result on every ISA, into a random layout; on one ISA, drawn at
// random, also with every executor and workspace.
AssertionResult matches_reference(const Layer& layer, const Tensor& input, Random& random);

// The same on a random input.
AssertionResult matches_reference(const Layer& layer, Random& random);

// The layer gives exactly these stored values on every ISA.
AssertionResult gives(const Layer& layer, const Values& input, const Values& expected);

}  // namespace convlet::test
