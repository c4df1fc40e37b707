#include "plugin/subgraph.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "lowering/compiler.h"
#include "plugin/read_model.h"

namespace convlet::onnx {
namespace {

using Clock = std::chrono::steady_clock;

// The steps of this thread's run, if it is profiled.
thread_local struct {
  Clock::time_point start;
  std::string lines;
} profile;

void record_step(void* /*user*/, const char* nodes, const char* kernels) {
  const auto time = std::chrono::round<std::chrono::microseconds>(Clock::now() - profile.start);
  profile.lines += "\n" + std::to_string(time.count()) + " us\t" + nodes + "\t" + kernels;
  profile.start = Clock::now();
}

convlet_shape shape_of(const Integers& dims) {
  require(dims.size() <= CONVLET_MAX_RANK, "an input's rank is above 8");
  convlet_shape shape{dims.size(), {}};
  std::copy(dims.begin(), dims.end(), shape.dims);
  return shape;
}

std::vector<const Tensor*> tensors_of(const std::vector<Ort::ConstValueInfo>& infos,
                                      const Model& model) {
  std::vector<const Tensor*> tensors;
  tensors.reserve(infos.size());
  for (const Ort::ConstValueInfo& info : infos)
    tensors.push_back(&model.tensors.at(info.GetName()));
  return tensors;
}

}  // namespace

Subgraph::Subgraph(const OrtGraph* graph, Ort::ConstNode fused, const Settings& settings)
    : OrtNodeComputeInfo{}, settings_(settings) {
  ort_version_supported = kApiVersion;
  CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void** state) -> OrtStatus* {
    *state = nullptr;
    return nullptr;
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) {
    return guarded([&] { static_cast<Subgraph*>(self)->run(Ort::KernelContext(context)); });
  };

  Model model;
  read_model(graph, model);
  const std::vector<const Tensor*> inputs = tensors_of(fused.GetInputs(), model);
  auto desc = defaults(convlet_init_graph_desc);
  if (settings.profile) desc.after_step = record_step;
  plans_ = std::make_unique<Plans>(
      compile(model, inputs, tensors_of(fused.GetOutputs(), model), settings.context, desc));

  // With fixed shapes, the first run need not wait for the setup.
  std::vector<convlet_shape> shapes;
  for (const Tensor* input : inputs) {
    if (input->size() != kDynamic) shapes.push_back(shape_of(input->dims));
  }
  if (shapes.size() == inputs.size()) plans_->borrow(shapes, [](Plan&) {});
}

void Subgraph::run(Ort::KernelContext context) {
  std::vector<convlet_shape> shapes(context.GetInputCount());
  std::vector<convlet_input> inputs(shapes.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Ort::ConstValue value = context.GetInput(i);
    shapes[i] = shape_of(value.GetTensorTypeAndShapeInfo().GetShape());
    inputs[i] = {value.GetTensorRawData(), value.GetTensorSizeInBytes(), nullptr};
  }
  plans_->borrow(shapes, [&](Plan& plan) {
    std::vector<convlet_output> outputs(context.GetOutputCount());
    for (size_t i = 0; i < outputs.size(); ++i) {
      Ort::UnownedValue value = context.GetOutput(i, plan.output_dims(i));
      outputs[i] = {value.GetTensorMutableRawData(), value.GetTensorSizeInBytes(), nullptr};
    }
    BorrowedThreads threads(context.GetOrtKernelContext());
    const size_t count = settings_.threads->get(context.GetOrtKernelContext());
    if (settings_.profile) {
      profile = {Clock::now(), "The steps of a run (threads: " + std::to_string(count) + ")"};
    }
    plan.run(inputs, outputs, threads.executor(count));
    threads.check();
  });
  if (settings_.profile) {
    ORT_CXX_LOG(context.GetLogger(), ORT_LOGGING_LEVEL_WARNING, profile.lines.c_str());
  }
}

}  // namespace convlet::onnx
