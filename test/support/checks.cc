#include "support/checks.h"

#include <cmath>

namespace convlet::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionSuccess;

Dims position(size_t index, const Dims& dims) {
  Dims result(dims.size());
  for (size_t i = dims.size(); i > 0; --i) {
    result[i - 1] = index % dims[i - 1];
    index /= dims[i - 1];
  }
  return result;
}

bool agrees(double actual, double expected, double tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (actual == expected) return true;
  return std::isfinite(expected) && std::abs(actual - expected) <= tolerance;
}

struct RunMode {
  const char* name;
  const convlet_executor* executor;
  Workspace workspace;
};

}  // namespace

AssertionResult ok(convlet_status status) {
  return status == CONVLET_OK ? AssertionSuccess() : AssertionFailure() << describe(status);
}

AssertionResult refused(convlet_status status, convlet_status expected, std::string_view cause) {
  const std::string_view message = convlet_last_error();
  if (status == expected && message.find(cause) != std::string_view::npos) {
    return AssertionSuccess();
  }
  const std::string name = describe(expected);
  return AssertionFailure() << describe(status) << " instead of " << name.substr(0, name.find(' '))
                            << " about \"" << cause << '"';
}

AssertionResult invalid(convlet_status status, std::string_view cause) {
  return refused(status, CONVLET_INVALID_ARGUMENT, cause);
}

AssertionResult unsupported(convlet_status status, std::string_view cause) {
  return refused(status, CONVLET_UNSUPPORTED, cause);
}

AssertionResult holds(const Tensor& tensor, const Values& expected, const Values& tolerances) {
  const Values actual = tensor.values();
  if (actual.size() != expected.size()) {
    return AssertionFailure() << describe(tensor.dims()) << " for " << expected.size() << " values";
  }
  const auto tolerance = [&](size_t i) {
    return tolerances.empty() ? 0 : tolerances.at(tolerances.size() == 1 ? 0 : i);
  };
  size_t wrong = 0;
  size_t first = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!agrees(actual[i], expected[i], tolerance(i)) && wrong++ == 0) first = i;
  }
  if (wrong != 0) {
    return AssertionFailure() << wrong << " elements of " << describe(tensor.dims())
                              << " are wrong; " << describe(position(first, tensor.dims()))
                              << " is " << actual[first] << " instead of " << expected[first]
                              << " +- " << tolerance(first);
  }
  if (!tensor.gaps_untouched()) return AssertionFailure() << "a byte outside the tensor changed";
  return AssertionSuccess();
}

AssertionResult runs_alike_everywhere(const Operator& op, const Inputs& inputs,
                                      const Outputs& outputs) {
  const RunMode modes[] = {
      {"no executor", nullptr, Workspace::kForAllThreads},
      {"the pool", pool_executor(), Workspace::kNone},
      {"the serial executor", serial_executor(), Workspace::kForOneThread},
      {"the reversed executor", reversed_executor(), Workspace::kMisaligned},
      {"the oversubscribed executor", oversubscribed_executor(), Workspace::kForAllThreads},
  };
  std::vector<Bytes> first;
  for (const RunMode& mode : modes) {
    for (Tensor* output : outputs) output->clear();
    AssertionResult result = ok(run(op, inputs, outputs, mode.executor, mode.workspace));
    if (!result) return result << " with " << mode.name;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (i == first.size()) first.push_back(outputs[i]->bytes());
      if (outputs[i]->bytes() != first[i] || !outputs[i]->gaps_untouched()) {
        return AssertionFailure() << "output " << i << " or its gaps change with " << mode.name;
      }
    }
  }
  return AssertionSuccess();
}

}  // namespace convlet::test
