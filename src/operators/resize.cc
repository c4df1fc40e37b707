#include "operators/resize.h"

#include "algorithms/image_rows.h"
#include "kernels/bilinear_contract.h"
#include "kernels/copy_contract.h"
#include "spec/types.h"

namespace convlet {
namespace {

class Resize final : public Operator {
 public:
  Resize(const Context& context, const ResizeSpec& spec)
      : Operator(context, {&spec.type, 1}, {&spec.type, 1}),
        spec_(spec),
        copy_(best_kernels<CopyKernels>(context.cpu)),
        bilinear_(best_kernels<BilinearKernels>(context.cpu)),
        nearest_columns_(context.allocator),
        column_neighbours_(context.allocator) {}

  Owned<Operator> clone() const override { return make_owned<Resize>(context().allocator, *this); }
  size_t workspace_bytes(size_t threads) const override {
    return workload_.workspace_bytes(threads);
  }

  void run(const convlet_input* sources, const convlet_output* destinations,
           const Resources& resources) const override {
    const Layout from = input_layout(0, sources->strides);
    const Layout to = output_layout(0, destinations->strides);
    const size_t* dims = outputs()[0].shape.dims;
    run_image_rows(resources, workload_, dims[0], dims[1], [&](const ImageRows& piece, std::byte*) {
      const Range columns = even_part(dims[2], piece.parts, piece.part);
      if (columns.size() == 0) return;
      const Band band = {
          static_cast<const std::byte*>(sources->data) + piece.image * from.stride(0),
          from,
          static_cast<std::byte*>(destinations->data) + piece.image * to.stride(0) +
              columns.begin * to.stride(2),
          to,
          piece.rows,
          columns};
      is_nearest() ? gather(band) : interpolate(band);
    });
  }

 private:
  // Some rows and columns of one output image.
  struct Band {
    const std::byte* input;  // the image
    const Layout& from;
    std::byte* output;  // the first of the columns, in row 0
    const Layout& to;
    Range rows;
    Range columns;
  };

  bool is_nearest() const { return spec_.method == CONVLET_RESIZE_NEAREST; }

  void plan() override {
    const Shape& input = inputs()[0].shape;
    check_nhwc(input);
    rows_ = {spec_, spec_.height, input.dims[1], "height"};
    const ResizeAxis columns(spec_, spec_.width, input.dims[2], "width");
    set_output_shape(0, {4, {input.dims[0], rows_.output(), columns.output(), input.dims[3]}});
    pixel_bytes_ = input.dims[3] * element_bytes(spec_.type.dtype);

    const size_t width = element_count(outputs()[0].shape) != 0 ? columns.output() : 0;
    if (is_nearest()) {
      nearest_columns_ = Vector<uint32_t>(width, context().allocator);
      for (size_t x = 0; x < width; ++x) nearest_columns_[x] = columns.nearest(x);
    } else {
      column_neighbours_ = Vector<Neighbours>(width, context().allocator);
      for (size_t x = 0; x < width; ++x) column_neighbours_[x] = columns.neighbours(x);
    }
    const double pixel_nanoseconds =
        is_nearest() ? 0.5 + kNanosecondsPerByte * static_cast<double>(pixel_bytes_)
                     : 2 + 0.06 * static_cast<double>(input.dims[3]);
    workload_.nanoseconds =
        pixel_nanoseconds * static_cast<double>(input.dims[0] * rows_.output() * width);
    set_kernel_name("%s/%s/%s", dtype_name(spec_.type.dtype), is_nearest() ? "nearest" : "bilinear",
                    isa_name(copy_.target));
  }

  void gather(const Band& band) const {
    // A row of small pixels is quicker to copy than to gather again.
    const bool copies_rows = pixel_bytes_ < kCacheLineBytes && band.to.stride(2) == pixel_bytes_;
    uint32_t previous = UINT32_MAX;
    for (size_t y = band.rows.begin; y < band.rows.end; ++y) {
      const uint32_t source = rows_.nearest(y);
      std::byte* row = band.output + y * band.to.stride(1);
      if (std::exchange(previous, source) == source && copies_rows) {
        copy_.copy({row - band.to.stride(1), 0, row, 0, 1, band.columns.size() * pixel_bytes_},
                   nullptr);
      } else {
        copy_.copy({band.input + source * band.from.stride(1), band.from.stride(2), row,
                    band.to.stride(2), band.columns.size(), pixel_bytes_},
                   &nearest_columns_[band.columns.begin]);
      }
    }
  }

  void interpolate(const Band& band) const {
    for (size_t y = band.rows.begin; y < band.rows.end; ++y) {
      const auto [indices, weights] = rows_.neighbours(y);
      bilinear_.interpolate[spec_.type.dtype](
          {.rows = {band.input + indices[0] * band.from.stride(1),
                    band.input + indices[1] * band.from.stride(1)},
           .row_weights = {weights[0], weights[1]},
           .input_stride = band.from.stride(2),
           .columns = &column_neighbours_[band.columns.begin],
           .pixels = band.columns.size(),
           .channels = inputs()[0].shape.dims[3],
           .output = band.output + y * band.to.stride(1),
           .output_stride = band.to.stride(2)});
    }
  }

  ResizeSpec spec_;
  const CopyKernels& copy_;
  const BilinearKernels& bilinear_;

  ResizeAxis rows_;
  Vector<uint32_t> nearest_columns_;
  Vector<Neighbours> column_neighbours_;
  size_t pixel_bytes_ = 0;
  Workload workload_;
};

}  // namespace

Owned<Operator> make_resize(const Context& context, const ResizeSpec& spec) {
  return make_owned<Resize>(context.allocator, context, spec);
}

}  // namespace convlet
