#include "operators/softmax.h"

#include <algorithm>
#include <cfloat>

#include "algorithms/loop_rows.h"
#include "kernels/softmax_contract.h"
#include "operators/unary.h"

namespace convlet {
namespace {

// Short rows are converted to and from f32 together, about this many elements at a time.
constexpr size_t kBatchElements = 2048;

// Quantized logits stay in steps, with their scale in beta, so that none overflows.
convlet_type in_steps(const convlet_type& type) { return {type.dtype, 1.0F, type.zero_point}; }

class Softmax final : public Operator {
 public:
  Softmax(const Context& context, const SoftmaxSpec& spec)
      : Operator(context, {&spec.input, 1}, {&spec.output, 1}),
        kernels_(best_kernels<SoftmaxKernels>(context.cpu)),
        row_kernel_(kernels_.rows[static_cast<size_t>(arithmetic_for(spec.output.dtype))]),
        beta_(std::clamp(spec.beta * spec.input.scale, FLT_MIN, FLT_MAX)),
        decoder_(context.cpu, {in_steps(spec.input), kDefaultType}),
        encoder_(context.cpu, {kDefaultType, spec.output}) {}

  Owned<Operator> clone() const override { return make_owned<Softmax>(context().allocator, *this); }
  size_t workspace_bytes(size_t threads) const override {
    return workload_.workspace_bytes(threads);
  }
  bool works_in_place() const override { return true; }

  void run(const convlet_input* sources, const convlet_output* destinations,
           const Resources& resources) const override {
    Shape outer = inputs()[0].shape;
    --outer.rank;
    const StridedLoop loop(
        outer, {{input_layout(0, sources->strides), outer.rank, StridedLoop::kOnlyRows},
                {output_layout(0, destinations->strides), outer.rank, StridedLoop::kOnlyRows}});
    loop.run(resources, workload_, [&](const StridedLoop::Block& block) {
      const Rows all = rows_of(loop, block, sources->data, destinations->data);
      for (size_t row = 0; row < all.rows; row += batch_rows_) {
        normalize({all.input + row * all.input_stride, all.input_stride,
                   all.output + row * all.output_stride, all.output_stride,
                   std::min(batch_rows_, all.rows - row), length_},
                  block.scratch);
      }
    });
  }

 private:
  void plan() override {
    const Port& input = inputs()[0];
    length_ = softmax_length(input.shape);
    set_output_shape(0, input.shape);
    batch_rows_ = divide_up(kBatchElements, std::max<size_t>(length_, 1));
    const auto elements = static_cast<double>(element_count(input.shape));
    workload_.nanoseconds = elements * (0.2 + 5 / std::max(static_cast<double>(length_), 1.0));
    const bool needs_floats = elements != 0 && (!decoder_.is_copy() || !encoder_.is_copy());
    workload_.scratch_bytes =
        needs_floats ? checked_multiply(batch_rows_ * length_, sizeof(float), "the workspace") : 0;
    set_kernel_name("%s/softmax/%s", dtype_name(input.type.dtype), isa_name(kernels_.target));
  }

  void normalize(const Rows& batch, std::byte* scratch) const {
    const size_t float_stride = length_ * sizeof(float);
    Rows floats = batch;
    if (!decoder_.is_copy()) {
      decoder_.apply({batch.input, batch.input_stride, scratch, float_stride, batch.rows, length_});
      floats.input = scratch;
      floats.input_stride = float_stride;
    }
    if (!encoder_.is_copy()) {
      floats.output = scratch;
      floats.output_stride = float_stride;
    }
    for (size_t row = 0; row < floats.rows; ++row) {
      row_kernel_(reinterpret_cast<const float*>(floats.input + row * floats.input_stride),
                  reinterpret_cast<float*>(floats.output + row * floats.output_stride), length_,
                  beta_);
    }
    if (!encoder_.is_copy()) {
      encoder_.apply(
          {scratch, float_stride, batch.output, batch.output_stride, batch.rows, length_});
    }
  }

  const SoftmaxKernels& kernels_;
  SoftmaxKernels::Row row_kernel_;
  float beta_;
  UnaryFunction decoder_;
  UnaryFunction encoder_;
  size_t length_ = 0;
  size_t batch_rows_ = 0;
  Workload workload_;
};

}  // namespace

Owned<Operator> make_softmax(const Context& context, const SoftmaxSpec& spec) {
  return make_owned<Softmax>(context.allocator, context, spec);
}

}  // namespace convlet
