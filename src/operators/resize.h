#pragma once

#include "operators/operator.h"
#include "spec/resize.h"

namespace convlet {

Owned<Operator> make_resize(const Context& context, const ResizeSpec& spec);

}  // namespace convlet
