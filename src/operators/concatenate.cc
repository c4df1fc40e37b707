#include "operators/concatenate.h"

#include <algorithm>

#include "operators/unary.h"

namespace convlet {
namespace {

// Inputs that take turns within each row of the output fill it a part at a time, so that a cache
// line that they share is written while it is in the cache. This is each input's share of a part.
constexpr size_t kShareBytes = 16 << 10;

class Concatenate final : public Operator {
 public:
  Concatenate(const Context& context, const ConcatenateSpec& spec,
              std::span<const convlet_type> input_types)
      : Operator(context, input_types, {&spec.output, 1}),
        axis_(spec.axis),
        conversions_(context.allocator) {
    conversions_.reserve(input_types.size());
    for (const convlet_type& type : input_types)
      conversions_.emplace_back(context.cpu, UnarySpec{type, spec.output});
  }

  Owned<Operator> clone() const override {
    return make_owned<Concatenate>(context().allocator, *this);
  }
  size_t workspace_bytes(size_t threads) const override {
    return workload_.workspace_bytes(threads);
  }

  void run(const convlet_input* sources, const convlet_output* destinations,
           const Resources& resources) const override {
    const Layout to = output_layout(0, destinations->strides);
    const size_t threads = workload_.threads(resources);
    const size_t parts = std::max(cache_parts_, threads == 1 ? 1 : threads * kItemsPerThread);
    run_parallel(resources, workload_, parts, [&](size_t part, std::byte*) {
      size_t position = 0;
      for (size_t i = 0; i < inputs().size(); ++i) {
        const Shape& shape = inputs()[i].shape;
        if (shape.dims[axis_] == 0) continue;
        std::byte* output =
            static_cast<std::byte*>(destinations->data) + position * to.stride(axis_);
        const StridedLoop loop(
            shape, {{input_layout(i, sources[i].strides), shape.rank, inputs()[i].element_bytes},
                    {to, shape.rank, outputs()[0].element_bytes}});
        loop.visit_part(parts, part, nullptr, [&](const StridedLoop::Block& block) {
          conversions_[i].apply(loop, block, sources[i].data, output);
        });
        position += shape.dims[axis_];
      }
    });
  }

 private:
  void plan() override {
    Shape joined{};
    workload_.nanoseconds = 0;
    for (size_t i = 0; i < inputs().size(); ++i) {
      append_shape(joined, inputs()[i].shape, i, axis_);
      workload_.nanoseconds +=
          conversions_[i].nanoseconds() * static_cast<double>(element_count(inputs()[i].shape));
    }
    set_output_shape(0, joined);
    const convlet_dtype dtype = outputs()[0].type.dtype;
    const size_t bytes = element_count(joined) * element_bytes(dtype);
    joined.rank = axis_;
    cache_parts_ = std::min(element_count(joined), bytes / kShareBytes / inputs().size());
    set_kernel_name("%s/concatenate/%s", dtype_name(dtype), isa_name(conversions_[0].target()));
  }

  size_t axis_;
  Vector<UnaryFunction> conversions_;
  size_t cache_parts_ = 0;
  Workload workload_;
};

}  // namespace

Owned<Operator> make_concatenate(const Context& context, const ConcatenateSpec& spec) {
  Vector<convlet_type> types(spec.input_count, context.allocator);
  for (size_t i = 0; i < types.size(); ++i) types[i] = spec.input_type(i);
  return make_owned<Concatenate>(context.allocator, context, spec, types);
}

}  // namespace convlet
