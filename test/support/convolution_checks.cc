#include "support/convolution_checks.h"

#include <functional>

namespace convlet::test {
namespace {

using Check = std::function<AssertionResult(const Isa&, const Operator&)>;

AssertionResult on_every_isa(const Layer& layer, const Check& check) {
  for (const Isa& isa : tested_isas()) {
    Operator op;
    AssertionResult result = ok(layer.try_create(isa.context.get(), op));
    if (result) result = ok(setup(op, {layer.input_dims}));
    if (result) result = check(isa, op);
    if (!result) {
      return result << "\non " << isa.name << ' ' << (op ? convlet_kernel_name(op.get()) : "")
                    << "\nfor " << describe(layer);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace

std::string algorithm_of(const Operator& op) {
  const std::string name = convlet_kernel_name(op.get());
  const size_t start = name.find('/') + 1;
  return name.substr(start, name.find('/', start) - start);
}

AssertionResult holds_result(const Operator& op, const Tensor& output,
                             const reference::ConvolutionResult& expected) {
  const std::string algorithm = algorithm_of(op);
  const bool transformed = algorithm == "winograd" || algorithm == "fft";
  return holds(output, expected.values,
               transformed ? expected.transform_tolerances : expected.direct_tolerances);
}

AssertionResult matches_reference(const Layer& layer, const Tensor& input, Random& random) {
  const reference::ConvolutionResult expected =
      reference::convolve(layer.desc(), input.dims(), input.values());
  Tensor output(layer.fields.output, expected.dims, random.layout(expected.dims));
  const Isa* threaded = &tested_isas()[random.size(0, 255) % tested_isas().size()];
  return on_every_isa(layer, [&](const Isa& isa, const Operator& op) -> AssertionResult {
    if (output_dims(op) != expected.dims) {
      return testing::AssertionFailure() << "the output is " << describe(output_dims(op))
                                         << " instead of " << describe(expected.dims);
    }
    output.clear();
    AssertionResult result = &isa == threaded ? runs_alike_everywhere(op, {&input}, {&output})
                                              : ok(run(op, {&input}, {&output}));
    if (result) result = holds_result(op, output, expected);
    return result << "\nwith strides " << describe(input.layout().strides) << " and "
                  << describe(output.layout().strides);
  });
}

AssertionResult matches_reference(const Layer& layer, Random& random) {
  const Tensor input = random.tensor(layer.fields.input, layer.input_dims);
  return matches_reference(layer, input, random);
}

AssertionResult gives(const Layer& layer, const Values& input, const Values& expected) {
  const Tensor source(layer.fields.input, layer.input_dims, input);
  return on_every_isa(layer, [&](const Isa& /*isa*/, const Operator& op) {
    Tensor output(layer.fields.output, output_dims(op));
    const AssertionResult result = ok(run(op, {&source}, {&output}));
    return result ? holds(output, expected) : result;
  });
}

}  // namespace convlet::test
