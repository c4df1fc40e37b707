#include <optional>
#include <utility>

#include "fuzz/fuzz.h"

namespace convlet::test {
namespace {

struct Instance {
  Operator op;
  std::optional<std::vector<Dims>> shapes;  // of the last setup, if it succeeded
};

void set_up(Instance& instance, const Subject& subject) {
  std::vector<Dims> shapes = subject.draw_shapes();
  verify(ok(setup(instance.op, shapes)));
  instance.shapes = std::move(shapes);
}

// Such a shape may be valid but too large to run, so a bad count then takes the setup away.
void set_up_corrupted(Random& random, Instance& instance, const Subject& subject) {
  std::vector<convlet_shape> shapes;
  for (const Dims& dims : subject.draw_shapes()) shapes.push_back(to_shape(dims));
  corrupt(random, shapes.data(), shapes.size() * sizeof shapes[0]);
  if (convlet_setup(instance.op.get(), shapes.data(), shapes.size()) == CONVLET_OK) {
    workspace_bytes(instance.op, random.size(1, 255));
    verify(invalid(setup(instance.op, {}), "input_count"));
  }
  instance.shapes.reset();
}

void run_and_check(Random& random, const Instance& instance, const Subject& subject) {
  if (!instance.shapes) {
    verify(refused(run(instance.op, {}, {}, nullptr, Workspace::kNone), CONVLET_INVALID_STATE, ""));
    return;
  }
  std::vector<Tensor> tensors;
  tensors.reserve(subject.input_types.size() + subject.output_types.size());
  Inputs inputs;
  Outputs outputs;
  for (const convlet_type& type : subject.input_types) {
    inputs.push_back(
        &tensors.emplace_back(random.tensor(type, instance.shapes->at(inputs.size()))));
  }
  for (const convlet_type& type : subject.output_types) {
    const Dims dims = output_dims(instance.op, outputs.size());
    outputs.push_back(&tensors.emplace_back(type, dims, random.layout(dims)));
  }
  const auto* executor = random.pick<const convlet_executor*>({nullptr, reversed_executor()});
  const Workspace workspace = random.pick({Workspace::kForAllThreads, Workspace::kForOneThread,
                                           Workspace::kMisaligned, Workspace::kNone});
  verify(ok(run(instance.op, inputs, outputs, executor, workspace)));
  verify(subject.check(instance.op, inputs, outputs));
  if (outputs.size() != 1 || outputs[0]->dims().empty() || !random.one_in(4)) return;

  // Corrupted strides are refused, or else stay within the buffer, which has guard pages.
  std::vector<convlet_input> sources(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) sources[i] = inputs[i]->input();
  convlet_output target = outputs[0]->output();
  const bool on_input = !inputs[0]->dims().empty() && random.one_in(2);
  Dims strides = dense_strides(on_input ? inputs[0]->dims() : outputs[0]->dims());
  corrupt(random, strides.data(), strides.size() * sizeof strides[0]);
  (on_input ? sources[0].strides : target.strides) = strides.data();
  const Bytes before = outputs[0]->bytes();
  const convlet_status status = convlet_run(instance.op.get(), sources.data(), sources.size(),
                                            &target, 1, nullptr, 0, executor);
  verify(AssertionResult(status == CONVLET_OK || outputs[0]->bytes() == before)
         << "a refused run changed its output");
}

}  // namespace

void call_in_any_order(Random& random, Operator op, const Subject& subject) {
  Instance instances[2] = {{clone(op), {}}, {std::move(op), {}}};
  for (size_t step = random.size(1, 6); step > 0; --step) {
    Instance& instance = instances[random.size(0, 1)];
    switch (random.size(0, 5)) {
      case 0:
        instance = {clone(instances[random.size(0, 1)].op), {}};
        break;
      case 1:
        set_up_corrupted(random, instance, subject);
        break;
      case 2:
        run_and_check(random, instance, subject);
        break;
      default:
        set_up(instance, subject);
        run_and_check(random, instance, subject);
    }
  }
}

}  // namespace convlet::test
