// The operators on images that have no weights: pooling, reductions over space, and Resize.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "lowering/lowering.h"
#include "lowering/window.h"

namespace convlet::onnx {
namespace {

template <convlet_pooling_kind kKind>
void lower_pool(const Layer& layer, Builder& builder) {
  const Node& node = *layer.node;
  require(node.outputs.size() == 1 || node.outputs[1] == nullptr, "it has an output for indices");
  auto desc = describe(convlet_init_pooling_desc, layer);
  desc.kind = kKind;
  read_window(layer, node.integers("kernel_shape"), desc);
  require(std::max(desc.pad_top, desc.pad_bottom) < desc.kernel_height &&
              std::max(desc.pad_left, desc.pad_right) < desc.kernel_width,
          "the padding is as large as the kernel");
  desc.ceil_mode = desc.padding == CONVLET_PADDING_EXPLICIT && node.integer("ceil_mode", 0) != 0;
  desc.count_padding = node.integer("count_include_pad", 0) != 0;
  emit(convlet_create_pooling, desc, layer, channels_last(layer.inputs[0]->rank()), builder);
}

// The layout in which `axes` are the height and width: the model's channels come second or last.
Layout image_layout(const Tensor& tensor, const Layout& axes) {
  require_image(tensor);
  const auto spares = [&](int axis) { return std::count(axes.begin(), axes.end(), axis) == 0; };
  require(spares(0) && (spares(1) || spares(tensor.rank() - 1)),
          "it works on other axes than an image's height and width");
  if (spares(1)) return channels_last(tensor.rank());
  return tensor.rank() == 3 ? Layout{0, kUnit, 1, 2} : onnx_layout(4);
}

// Also the global pools, which have no axes.
template <convlet_pooling_kind kKind>
void lower_reduce(const Layer& layer, Builder& builder) {
  const Tensor& image = *layer.inputs[0].tensor;
  Layout axes;
  for (const int64_t axis : axes_of(layer)) axes.push_back(image.axis(axis));
  for (int axis = 2; layer.type.starts_with("Global") && axis < image.rank(); ++axis) {
    axes.push_back(axis);
  }
  Layout layout = image_layout(image, axes);
  std::sort(axes.begin(), axes.end());
  require(axes == (image.rank() == 3 ? Layout{layout[2]} : Layout{layout[1], layout[2]}),
          "it does not reduce exactly an image's height and width");
  require(image.size() != 0, "its input is empty");

  auto desc = describe(convlet_init_pooling_desc, layer);
  desc.kind = kKind;
  desc.global = 1;
  const Value input = builder.read(layer.inputs[0], layout);
  Value output = builder.add(convlet_create_pooling, desc, {input}, desc.output, layout);
  if (layer.node->integer("keepdims", 1) == 0) {
    output = builder.reshape(output, {CONVLET_RESHAPE_COPY, CONVLET_RESHAPE_COPY - 3}, {0, 1});
  }
  builder.write(layer.output, output);
}

void read_resize_method(const Node& node, convlet_resize_desc& desc) {
  require(node.integer("antialias", 0) == 0, "antialias is set");
  require(node.text("keep_aspect_ratio_policy", "stretch") == "stretch",
          "it keeps the aspect ratio");
  desc.method = choose<convlet_resize_method>(
      node, "mode", "nearest",
      {{"nearest", CONVLET_RESIZE_NEAREST}, {"linear", CONVLET_RESIZE_BILINEAR}});
  desc.coordinates =
      choose<convlet_coordinates>(node, "coordinate_transformation_mode", "half_pixel",
                                  {{"half_pixel", CONVLET_COORDINATES_HALF_PIXEL},
                                   {"align_corners", CONVLET_COORDINATES_ALIGN_CORNERS},
                                   {"asymmetric", CONVLET_COORDINATES_ASYMMETRIC},
                                   {"pytorch_half_pixel", CONVLET_COORDINATES_PYTORCH_HALF_PIXEL}});
  if (desc.method != CONVLET_RESIZE_NEAREST) return;
  desc.nearest_rounding =
      choose<convlet_nearest_rounding>(node, "nearest_mode", "round_prefer_floor",
                                       {{"round_prefer_floor", CONVLET_NEAREST_HALF_DOWN},
                                        {"round_prefer_ceil", CONVLET_NEAREST_HALF_UP},
                                        {"floor", CONVLET_NEAREST_FLOOR},
                                        {"ceil", CONVLET_NEAREST_CEIL}});
}

void lower_resize(const Layer& layer, Builder& builder) {
  require(layer.node->version >= 11, "it is older than operator set 11");
  const Tensor& image = *layer.inputs[0].tensor;
  auto desc = defaults(convlet_init_resize_desc);
  desc.type = layer.inputs[0].type();
  read_resize_method(*layer.node, desc);
  require(desc.method == CONVLET_RESIZE_NEAREST || element_bytes(image.element) > 1 ||
              (layer.output.is_quantized() && same(layer.output.type(), desc.type)),
          "it interpolates integers that are not quantized alike");

  // For each axis, its new size or its scale.
  const bool by_size = layer.input(3) && layer.input(3)->size() != 0;
  const Operand given = layer.input(by_size ? 3 : 2);
  require(static_cast<bool>(given), "it has neither scales nor sizes");
  const std::vector<double> values = given.reals();
  const Layout all = onnx_layout(image.rank());
  const Integers axes = layer.node->integers("axes", {all.begin(), all.end()});
  require(axes.size() == values.size(), given->name + " has the wrong length");
  std::vector<double> targets(image.rank(), 1);
  if (by_size) targets.assign(image.dims.begin(), image.dims.end());
  Layout changed;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = image.axis(axes[i]);
    if (std::exchange(targets[axis], values[i]) != values[i]) changed.push_back(axis);
  }

  const Layout layout = image_layout(image, changed);
  const double height = layout[1] == kUnit ? 1 : targets[layout[1]];
  const double width = targets[layout[2]];
  require(height > 0 && width > 0, "a size or scale is unknown or not positive");
  // ONNX and ONNX Runtime disagree on whether the output's size is rounded first.
  require(desc.coordinates != CONVLET_COORDINATES_ALIGN_CORNERS ||
              (height == std::floor(height) && width == std::floor(width)),
          "it aligns the corners under a fractional scale");
  if (by_size) {
    desc.output_height = static_cast<size_t>(height);
    desc.output_width = static_cast<size_t>(width);
  } else {
    desc.scale_height = static_cast<float>(height);
    desc.scale_width = static_cast<float>(width);
  }
  const Value input = builder.read(layer.inputs[0], layout);
  builder.write(layer.output, builder.add(convlet_create_resize, desc, {input}, desc.type, layout));
}

}  // namespace

Lowerings image_lowerings() {
  return {{"AveragePool", {lower_pool<CONVLET_POOLING_AVERAGE>, true}},
          {"GlobalAveragePool", {lower_reduce<CONVLET_POOLING_AVERAGE>, true}},
          {"GlobalMaxPool", {lower_reduce<CONVLET_POOLING_MAX>, true}},
          {"MaxPool", {lower_pool<CONVLET_POOLING_MAX>, true}},
          {"ReduceMean", {lower_reduce<CONVLET_POOLING_AVERAGE>, true}},
          {"Resize", {lower_resize}}};
}

}  // namespace convlet::onnx
