#pragma once

#include "operators/operator.h"
#include "spec/pooling.h"

namespace convlet {

Owned<Operator> make_pooling(const Context& context, const PoolingSpec& spec);

}  // namespace convlet
