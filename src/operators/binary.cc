#include "operators/binary.h"

#include <array>

#include "algorithms/strided_loop.h"
#include "spec/types.h"

namespace convlet {

BinaryOperator::BinaryOperator(const Context& context, const BinarySpec& spec)
    : Operator(context, std::array{spec.a, spec.b}, {&spec.output, 1}),
      spec_(spec),
      kernels_(best_kernels<BinaryKernels>(context.cpu)),
      broadcast_(kernels_, spec) {}

Owned<Operator> BinaryOperator::clone() const {
  return make_owned<BinaryOperator>(context().allocator, *this);
}

void BinaryOperator::plan() {
  set_output_shape(0, broadcast_shape(inputs()[0].shape, inputs()[1].shape));
  workload_.nanoseconds =
      static_cast<double>(element_count(outputs()[0].shape)) * broadcast_.nanoseconds();
  set_kernel_name("%s/%s/%s", dtype_name(spec_.output.dtype), operation_name(spec_.operation),
                  isa_name(kernels_.target));
}

void BinaryOperator::apply(const BinaryPiece& piece) const {
  const FloatModeScope mode(workload_.float_mode);
  broadcast_.compute(piece);
}

void BinaryOperator::run(const convlet_input* inputs, const convlet_output* outputs,
                         const Resources& resources) const {
  const auto operand = [](const Layout& layout, const Port& port) {
    return StridedLoop::Operand{layout, port.shape.rank, element_bytes(port.type.dtype)};
  };
  const StridedLoop loop(this->outputs()[0].shape,
                         {operand(input_layout(0, inputs[0].strides), this->inputs()[0]),
                          operand(input_layout(1, inputs[1].strides), this->inputs()[1]),
                          operand(output_layout(0, outputs[0].strides), this->outputs()[0])});
  loop.run(resources, workload_, [&](const StridedLoop::Block& block) {
    const auto input = [&](size_t i) {
      return InputRows{static_cast<const std::byte*>(inputs[i].data) + block.offsets[i],
                       loop.row_stride(i)};
    };
    broadcast_.compute({.a = input(0),
                        .b = input(1),
                        .output = {static_cast<std::byte*>(outputs[0].data) + block.offsets[2],
                                   loop.row_stride(2)},
                        .rows = block.rows,
                        .columns = block.columns,
                        .a_repeats = loop.column_stride(0) == 0,
                        .b_repeats = loop.column_stride(1) == 0});
  });
}

}  // namespace convlet
