#pragma once

#include "operators/operator.h"
#include "spec/transpose.h"

namespace convlet {

Owned<Operator> make_transpose(const Context& context, const TransposeSpec& spec);

}  // namespace convlet
