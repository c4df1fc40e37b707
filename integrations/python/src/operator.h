// An operator that any number of Python threads may call, each with its own shapes.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "arrays.h"

namespace convlet::python {

struct Destroy {
  void operator()(convlet_operator* op) const { convlet_destroy(op); }
};
using OperatorPointer = std::unique_ptr<convlet_operator, Destroy>;

constexpr size_t kMaxInputs = 2;

struct Dtypes {
  std::array<convlet_dtype, kMaxInputs> inputs;
  convlet_dtype output;
};

// An operator after its setup. It never changes, so it may run on several threads at once.
class Plan {
 public:
  // Does not need the GIL.
  Plan(OperatorPointer op, std::span<const Array> inputs);

  bool fits(std::span<const Array> inputs) const;
  const char* kernel_name() const { return convlet_kernel_name(op_.get()); }
  // Returns `out`, or a new array if that is None. Releases the GIL while it computes.
  nb::object run(std::span<const Array> inputs, convlet_dtype output_dtype, nb::handle out,
                 int64_t threads) const;

 private:
  OperatorPointer op_;
  convlet_shape input_shapes_[kMaxInputs]{};
  convlet_shape output_shape_{};
};

class Operator {
 public:
  Operator(OperatorPointer op, const Dtypes& dtypes) : op_(std::move(op)), dtypes_(dtypes) {}

  nb::object run(std::span<const Array> inputs, nb::handle out, int64_t threads);
  const char* kernel_name() const { return latest_ != nullptr ? latest_->kernel_name() : ""; }

 private:
  OperatorPointer op_;  // only ever cloned
  Dtypes dtypes_;
  std::shared_ptr<const Plan> latest_;  // guarded by the GIL
};

}  // namespace convlet::python
