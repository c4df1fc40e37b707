#include "support/expectation.h"

#include <algorithm>

#include "reference/quantization.h"

namespace convlet::test {
namespace {

struct Stored {
  Values values;
  Values tolerances;
};

Stored stored_form(const Expectation& expected) {
  const convlet_type& type = expected.type;
  Stored stored;
  for (const double exact : expected.exact.values) {
    double value = std::clamp(exact, expected.min, expected.max);
    double error =
        expected.absolute + (std::isfinite(exact) ? expected.relative * std::abs(exact) : 0);
    if (is_quantized(type.dtype)) {
      value = std::clamp<double>(type.zero_point + (std::isnan(exact) ? 0 : exact / type.scale),
                                 reference::quantized_limit(type, expected.min),
                                 reference::quantized_limit(type, expected.max));
      error = 0.5 + error / type.scale + 1e-9;
    } else if (is_float(type.dtype)) {
      const double least = round_to(type.dtype, value - error);
      const double most = round_to(type.dtype, value + error);
      value = round_to(type.dtype, value);
      error = std::max(value - least, most - value);
    }
    stored.values.push_back(value);
    stored.tolerances.push_back(error);
  }
  return stored;
}

AssertionResult gives_in_place(const Operator& op, const Tensor& input, const Bytes& expected) {
  Tensor both(input.type(), input.dims(), input.values(), input.layout());
  AssertionResult result = ok(run(op, {&both}, {&both}, reversed_executor()));
  if (result && (both.bytes() != expected || !both.gaps_untouched())) {
    return testing::AssertionFailure() << "it differs in place";
  }
  return result;
}

}  // namespace

reference::Array real_values(const Tensor& tensor) {
  reference::Array array{tensor.dims(), tensor.values()};
  for (double& value : array.values)
    value = (value - tensor.type().zero_point) * tensor.type().scale;
  return array;
}

AssertionResult computes(const Factory& make, const Inputs& inputs, const Expectation& expected,
                         const Layout& output_layout, bool in_place) {
  const Stored stored = stored_form(expected);
  std::vector<Dims> shapes;
  for (const Tensor* input : inputs) shapes.push_back(input->dims());
  Tensor output(expected.type, expected.exact.dims, output_layout);
  Bytes first;
  for (const Isa& isa : tested_isas()) {
    const Operator op = clone(make(isa.context.get()));
    AssertionResult result = ok(setup(op, shapes));
    if (result && output_dims(op) != output.dims()) {
      result = testing::AssertionFailure()
               << describe(output_dims(op)) << " instead of " << describe(output.dims());
    }
    if (result) result = runs_alike_everywhere(op, inputs, {&output});
    if (result) result = holds(output, stored.values, stored.tolerances);
    if (result && in_place) result = gives_in_place(op, *inputs[0], output.bytes());
    if (first.empty()) first = output.bytes();
    if (result && !is_float(expected.type.dtype) && output.bytes() != first) {
      result = testing::AssertionFailure() << "the bytes differ from " << tested_isas()[0].name;
    }
    if (!result) {
      return result << "; " << convlet_kernel_name(op.get()) << " under " << isa.name << " on "
                    << describe(inputs[0]->type()) << " " << describe(shapes[0]) << " to "
                    << describe(expected.type);
    }
  }
  return testing::AssertionSuccess();
}

void for_each_case(size_t count, const std::function<AssertionResult(Random&)>& body) {
  for (size_t seed = 0; seed < case_count(count); ++seed) {
    Random random(seed);
    ASSERT_TRUE(body(random)) << "seed " << seed;
  }
}

Dims random_dims(Random& random, size_t rank, size_t longest) {
  Dims dims(rank);
  for (size_t& size : dims) size = random.size(1, rank > 4 ? 2 : 4);
  if (rank != 0) {
    const size_t axis = random.one_in(3) ? random.size(0, rank - 1) : rank - 1;
    dims[axis] = static_cast<size_t>(random.log_real(1, static_cast<double>(longest)));
  }
  return dims;
}

Tensor random_input(Random& random, const convlet_type& type, const Dims& dims, double limit,
                    bool with_specials) {
  if (!is_float(type.dtype)) return random.tensor(type, dims);
  Values values = random.values(type.dtype, element_count(dims), -limit, limit);
  for (size_t i = 0; with_specials && !values.empty() && i < 4; ++i) {
    const double special = random.pick({std::nan(""), HUGE_VAL, -HUGE_VAL});
    values[random.size(0, values.size() - 1)] = special;
  }
  return {type, dims, values, random.layout(dims)};
}

}  // namespace convlet::test
