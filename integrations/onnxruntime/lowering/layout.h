// How a Convlet tensor holds an ONNX tensor.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "convlet.h"
#include "model/model.h"

namespace convlet::onnx {

// For each dimension in memory, from the outermost, the ONNX axis that it holds: an NCHW tensor
// held as NHWC is {0, 2, 3, 1}. Each axis occurs once, and kUnit may occur anywhere.
using Layout = std::vector<int>;
inline constexpr int kUnit = -1;  // a dimension of size 1 that ONNX does not have

inline Layout onnx_layout(int rank) {
  Layout layout(rank);
  std::iota(layout.begin(), layout.end(), 0);
  return layout;
}

// NHWC for a tensor of rank 3 or 4. A signal is an image of one row.
inline Layout channels_last(int rank) {
  return rank == 3 ? Layout{0, kUnit, 2, 1} : Layout{0, 2, 3, 1};
}

inline int position_of(int axis, const Layout& layout) {
  return static_cast<int>(std::find(layout.begin(), layout.end(), axis) - layout.begin());
}

// A reshape's dims from one layout to another that has the same order in memory.
inline Integers copied_dims(const Layout& from, const Layout& to) {
  Integers dims;
  for (const int axis : to) {
    const int position = position_of(axis, from);
    const bool is_new = axis == kUnit || position == std::ssize(from);
    dims.push_back(is_new ? 1 : CONVLET_RESHAPE_COPY - position);
  }
  return dims;
}

}  // namespace convlet::onnx
