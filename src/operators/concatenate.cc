#include "operators/concatenate.h"

#include <algorithm>

#include "operators/unary.h"

namespace convlet {
namespace {

// Dense inputs take turns at this much output, which is then written nearly in order.
constexpr size_t kTurnBytes = 2 << 10;

class Concatenate final : public Operator {
 public:
  Concatenate(const Context& context, const ConcatenateSpec& spec,
              std::span<const convlet_type> input_types)
      : Operator(context, input_types, {&spec.output, 1}),
        axis_(spec.axis),
        conversions_(context.allocator),
        row_elements_(context.allocator) {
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
    const size_t parts = threads == 1 ? 1 : threads * kItemsPerThread;
    if (rows_ >= parts && are_dense(sources, to)) {
      return run_parallel(resources, workload_, parts, [&](size_t part, std::byte*) {
        join_rows(even_part(rows_, parts, part), sources,
                  static_cast<std::byte*>(destinations->data));
      });
    }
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

    joined.rank = axis_;
    rows_ = element_count(joined);
    row_elements_.clear();
    for (const Port& input : inputs())
      row_elements_.push_back(element_count(input.shape) / std::max<size_t>(rows_, 1));
    set_kernel_name("%s/concatenate/%s", dtype_name(dtype), isa_name(conversions_[0].target()));
  }

  bool are_dense(const convlet_input* sources, const Layout& to) const {
    for (size_t i = 0; i < inputs().size(); ++i) {
      if (sources[i].strides != nullptr &&
          !(input_layout(i, sources[i].strides) == input_layout(i, nullptr)))
        return false;
    }
    return to == output_layout(0, nullptr);
  }

  void join_rows(Range rows, const convlet_input* sources, std::byte* output) const {
    const size_t row_bytes = outputs()[0].dense_bytes / rows_;
    const size_t step = divide_up(kTurnBytes, row_bytes);
    for (size_t row = rows.begin; row < rows.end; row += step) {
      std::byte* next = output + row * row_bytes;
      for (size_t i = 0; i < inputs().size(); ++i) {
        const size_t columns = row_elements_[i];
        if (columns == 0) continue;
        const size_t stride = columns * inputs()[i].element_bytes;
        conversions_[i].apply({static_cast<const std::byte*>(sources[i].data) + row * stride,
                               stride, next, row_bytes, rows.block(row, step).size(), columns});
        next += columns * outputs()[0].element_bytes;
      }
    }
  }

  size_t axis_;
  Vector<UnaryFunction> conversions_;
  // A row is the axis and all that lies within it.
  size_t rows_ = 0;
  Vector<size_t> row_elements_;  // of each input
  Workload workload_;
};

}  // namespace

Owned<Operator> make_concatenate(const Context& context, const ConcatenateSpec& spec) {
  Vector<convlet_type> types(spec.input_count, context.allocator);
  for (size_t i = 0; i < types.size(); ++i) types[i] = spec.input_type(i);
  return make_owned<Concatenate>(context.allocator, context, spec, types);
}

}  // namespace convlet
