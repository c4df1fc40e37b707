#include "operators/convolution.h"

#include <optional>

#include "algorithms/depthwise_plan.h"
#include "algorithms/gemm_plan.h"

namespace convlet {

// What clones have in common.
struct Convolution::Shared {
  Shared(const Context& context, const CheckedConvolution& layer)
      : spec(layer.spec), epilogue(context, layer) {
    if (DepthwiseWeights::suits(context.cpu, spec)) {
      depthwise.emplace(context, layer, epilogue);
    } else {
      gemm.emplace(context, layer);
    }
  }

  const ConvolutionSpec spec;
  const Epilogue epilogue;
  // One of these two.
  std::optional<DepthwiseWeights> depthwise;
  std::optional<GemmWeights> gemm;
};

void Convolution::check_algorithm(const ConvolutionSpec& spec) {
  if (spec.algorithm > CONVLET_ALGORITHM_DIRECT)
    fail(CONVLET_UNSUPPORTED, "algorithm is not built");
}

Convolution::Convolution(const Context& context, const CheckedConvolution& layer)
    : Operator(context, {&layer.spec.input, 1}, {&layer.spec.output, 1}),
      shared_(make_shared<Shared>(context.allocator, context, layer)) {}

Convolution::Convolution(const Convolution& other) : Operator(other), shared_(other.shared_) {}

const ConvolutionSpec& Convolution::spec() const { return shared_->spec; }

Owned<Operator> Convolution::clone() const {
  return make_owned<Convolution>(context().allocator, *this);
}

void Convolution::plan() {
  const auto& [cpu, allocator] = context();
  const Shared& layer = *shared_;
  const ConvolutionGeometry geometry = place_convolution(layer.spec, inputs()[0].shape);
  set_output_shape(0, geometry.output_shape(layer.spec));
  if (layer.depthwise) {
    plan_ = make_owned<DepthwisePlan>(allocator, layer.spec, *layer.depthwise, layer.epilogue, cpu,
                                      geometry);
  } else {
    plan_ = make_owned<GemmPlan>(allocator, layer.spec, *layer.gemm, layer.epilogue, cpu, geometry);
  }
  set_kernel_name("%s/%s", dtype_name(layer.spec.input.dtype), plan_->name());
}

size_t Convolution::workspace_bytes(size_t threads) const {
  return plan_->workload().workspace_bytes(threads);
}

void Convolution::run(const convlet_input* inputs, const convlet_output* outputs,
                      const Resources& resources) const {
  const auto input = ImageView::of(inputs[0].data, input_layout(0, inputs[0].strides));
  const auto output = ImageView::of(outputs[0].data, output_layout(0, outputs[0].strides));
  const Partition partition = plan_->partition(plan_->workload().threads(resources));
  run_parallel(resources, plan_->workload(), partition.count(),
               [&](size_t index, std::byte* scratch) {
                 plan_->compute(partition.region(index), input, output, scratch);
               });
}

}  // namespace convlet
