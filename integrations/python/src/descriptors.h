// Creates operators from dictionaries whose keys are the descriptors' fields.
#pragma once

#include "operator.h"

namespace convlet::python {

using CreateBinary = convlet_status (*)(const convlet_context*, const convlet_binary_desc*,
                                        convlet_operator**);

// The arrays among the fields must be dense and have the dtypes and sizes that convlet.h asks for.
Operator create_convolution(const nb::dict& fields);
Operator create_binary(CreateBinary create, const nb::dict& fields);

// An add or multiply with the default descriptor and the arrays' own dtype.
nb::object run_binary(CreateBinary create, nb::handle a, nb::handle b, nb::handle out,
                      int64_t threads);

}  // namespace convlet::python
