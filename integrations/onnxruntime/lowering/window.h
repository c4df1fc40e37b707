// The attributes that convolution and pooling share.
#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "convlet.h"
#include "lowering/lowering.h"

namespace convlet::onnx {

inline void require_image(const Tensor& tensor) {
  require(tensor.rank() == 3 || tensor.rank() == 4, "it is neither 1-D nor 2-D");
}

// The height and width in a list for one or two axes. A signal's height is `neutral`.
inline std::array<size_t, 2> spatial(Integers values, size_t axes, size_t neutral) {
  if (values.empty()) return {neutral, neutral};
  require(values.size() == axes && *std::min_element(values.begin(), values.end()) >= 0,
          "an attribute of the window is negative or has the wrong length");
  return {axes == 2 ? static_cast<size_t>(values[0]) : neutral, static_cast<size_t>(values.back())};
}

template <class Desc>
void read_window(const Layer& layer, const Integers& kernel, Desc& desc) {
  require_image(*layer.inputs[0].tensor);
  const Node& node = *layer.node;
  const size_t axes = layer.inputs[0]->rank() - 2;
  const auto assign = [&](size_t& height, size_t& width, const Integers& values, size_t neutral) {
    const auto sizes = spatial(values, axes, neutral);
    height = sizes[0];
    width = sizes[1];
  };
  assign(desc.kernel_height, desc.kernel_width, kernel, 1);
  assign(desc.stride_height, desc.stride_width, node.integers("strides"), 1);
  assign(desc.dilation_height, desc.dilation_width, node.integers("dilations"), 1);
  desc.padding = choose<convlet_padding>(node, "auto_pad", "NOTSET",
                                         {{"NOTSET", CONVLET_PADDING_EXPLICIT},
                                          {"VALID", CONVLET_PADDING_EXPLICIT},
                                          {"SAME_UPPER", CONVLET_PADDING_SAME},
                                          {"SAME_LOWER", CONVLET_PADDING_SAME_LOWER}});
  if (node.text("auto_pad", "NOTSET") != "NOTSET") return;
  const Integers pads = node.integers("pads");
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  assign(desc.pad_top, desc.pad_left, {pads.begin(), middle}, 0);
  assign(desc.pad_bottom, desc.pad_right, {middle, pads.end()}, 0);
}

}  // namespace convlet::onnx
