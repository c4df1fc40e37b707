#pragma once

#include "operators/operator.h"
#include "spec/softmax.h"

namespace convlet {

Owned<Operator> make_softmax(const Context& context, const SoftmaxSpec& spec);

}  // namespace convlet
