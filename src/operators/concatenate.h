#pragma once

#include "operators/operator.h"
#include "spec/concatenate.h"

namespace convlet {

Owned<Operator> make_concatenate(const Context& context, const ConcatenateSpec& spec);

}  // namespace convlet
