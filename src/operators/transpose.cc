#include "operators/transpose.h"

#include <algorithm>

#include "algorithms/loop_rows.h"
#include "spec/types.h"

namespace convlet {
namespace {

using LoopAxis = StridedLoop::Axis;

// A matrix is transposed a patch at a time: squares of this side, or strips of their area.
constexpr size_t kPatchSide = 64;
constexpr size_t kPatchBytes = 16 << 10;

class Transpose final : public Operator {
 public:
  Transpose(const Context& context, const TransposeSpec& spec)
      : Operator(context, {&spec.type, 1}, {&spec.type, 1}),
        spec_(spec),
        element_bytes_(element_bytes(spec.type.dtype)),
        copy_(best_kernels<CopyKernels>(context.cpu)),
        transpose_(best_kernels<TransposeKernels>(context.cpu).transpose[element_bytes_ / 2]) {}

  Owned<Operator> clone() const override {
    return make_owned<Transpose>(context().allocator, *this);
  }
  size_t workspace_bytes(size_t threads) const override {
    return workload_.workspace_bytes(threads);
  }

  void run(const convlet_input* sources, const convlet_output* destinations,
           const Resources& resources) const override {
    const Shape& shape = outputs()[0].shape;
    const Layout from = input_layout(0, sources->strides);
    size_t permuted[CONVLET_MAX_RANK];
    for (size_t d = 0; d < shape.rank; ++d) permuted[d] = from.stride(spec_.permutation[d]);
    const auto loop_in = [&](StridedLoop::Order order) {
      return StridedLoop(shape,
                         {{Layout(shape, 1, permuted), shape.rank, element_bytes_},
                          {output_layout(0, destinations->strides), shape.rank, element_bytes_}},
                         order);
    };

    const StridedLoop squashed = loop_in(StridedLoop::Order::kAsGiven);
    const std::span<const LoopAxis> axes = squashed.axes();
    if (axes[0].size == 1 && axes[1].strides[1] == element_bytes_) {
      for (size_t d = 2; d < axes.size(); ++d) {
        if (axes[d].strides[0] == element_bytes_) {
          return transpose_matrices(axes, d, sources->data, destinations->data, resources);
        }
      }
    }
    const StridedLoop loop = loop_in(StridedLoop::Order::kFastest);
    loop.run(resources, workload_, [&](const StridedLoop::Block& block) {
      copy_block(rows_of(loop, block, sources->data, destinations->data), loop.column_stride(0));
    });
  }

 private:
  void plan() override {
    set_output_shape(0, spec_.output_shape(inputs()[0].shape));
    workload_.nanoseconds = 3 * kNanosecondsPerByte *
                            static_cast<double>(element_count(outputs()[0].shape) * element_bytes_);
    set_kernel_name("%s/transpose/%s", dtype_name(spec_.type.dtype), isa_name(copy_.target));
  }

  void copy_block(const Rows& block, size_t input_column_stride) const {
    if (input_column_stride != 0) {
      return copy_.copy({block.input, block.input_stride, block.output, block.output_stride,
                         block.rows, block.columns * element_bytes_},
                        nullptr);
    }
    for (size_t row = 0; row < block.rows; ++row) {  // one input element stands for the whole row
      copy_.copy(
          {block.input + row * block.input_stride, 0, block.output + row * block.output_stride,
           element_bytes_, block.columns, element_bytes_},
          nullptr);
    }
  }

  size_t patch_length(size_t length, size_t other_length) const {
    return std::min(
        length,
        std::max(kPatchSide, round_down(kPatchBytes / element_bytes_ / other_length, kPatchSide)));
  }

  // The elements of axis 1 are adjacent in the output, and those of `column_axis` in the input.
  void transpose_matrices(std::span<const LoopAxis> axes, size_t column_axis, const void* input,
                          void* output, const Resources& resources) const {
    const LoopAxis& rows = axes[1];
    const LoopAxis& columns = axes[column_axis];
    const size_t patch_rows = patch_length(rows.size, columns.size);
    const size_t patch_columns = patch_length(columns.size, rows.size);
    const size_t row_patches = divide_up(rows.size, patch_rows);

    // A loop over the other axes and the patches, whose third operand numbers a matrix's patches.
    Shape shape{};
    size_t strides[3][CONVLET_MAX_RANK];
    const auto append = [&](size_t size, size_t from, size_t to, size_t patches) {
      strides[0][shape.rank] = from;
      strides[1][shape.rank] = to;
      strides[2][shape.rank] = patches;
      shape.dims[shape.rank++] = size;
    };
    for (size_t d = axes.size(); d-- > 2;) {
      if (d != column_axis) append(axes[d].size, axes[d].strides[0], axes[d].strides[1], 0);
    }
    append(divide_up(columns.size, patch_columns), 0, 0, row_patches);
    append(row_patches, 0, 0, 1);
    const StridedLoop loop(shape,
                           {{Layout(shape, 1, strides[0]), shape.rank, StridedLoop::kOnlyRows},
                            {Layout(shape, 1, strides[1]), shape.rank, StridedLoop::kOnlyRows},
                            {Layout(shape, 1, strides[2]), shape.rank, StridedLoop::kOnlyRows}});

    loop.run(resources, workload_, [&](const StridedLoop::Block& block) {
      const Rows matrices = rows_of(loop, block, input, output);
      for (size_t i = 0; i < block.rows; ++i) {
        const size_t patch = block.offsets[2] + i * loop.row_stride(2);
        const size_t row = patch % row_patches * patch_rows;
        const size_t column = patch / row_patches * patch_columns;
        transpose_({matrices.input + i * matrices.input_stride + row * rows.strides[0] +
                        column * element_bytes_,
                    rows.strides[0],
                    matrices.output + i * matrices.output_stride + column * columns.strides[1] +
                        row * element_bytes_,
                    columns.strides[1], std::min(patch_rows, rows.size - row),
                    std::min(patch_columns, columns.size - column)});
      }
    });
  }

  TransposeSpec spec_;
  size_t element_bytes_;
  const CopyKernels& copy_;
  TransposeKernels::Transpose transpose_;
  Workload workload_;
};

}  // namespace

Owned<Operator> make_transpose(const Context& context, const TransposeSpec& spec) {
  return make_owned<Transpose>(context.allocator, context, spec);
}

}  // namespace convlet
