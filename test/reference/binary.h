// Add and multiply, one element at a time, as docs/arithmetic.md defines them.
#pragma once

#include <convlet.h>

#include "support/tensor.h"

namespace convlet::reference {

enum class BinaryOperation { kAdd, kMultiply };

// The shapes must broadcast.
test::Dims broadcast_dims(const test::Dims& a, const test::Dims& b);

// The stored values of the output, in row-major order.
test::Values binary(BinaryOperation operation, const convlet_binary_desc& desc,
                    const test::Tensor& a, const test::Tensor& b);

}  // namespace convlet::reference
