#pragma once

#include <convlet.h>

#include <cstddef>
#include <string>
#include <vector>

namespace convlet::bench {

// A line of layers.txt.
struct Layer {
  std::string set;
  std::string kind;
  size_t count = 0;
  size_t size = 0;
  size_t input_channels = 0;
  size_t output_channels = 0;
  size_t kernel = 0;
  size_t stride = 0;
  size_t groups = 0;

  // As scripts/compare prints it: "resnet18/3x3/56x56x64-64-k3s1".
  [[nodiscard]] std::string name() const;
  // With `type` for all three tensors, and no weights.
  [[nodiscard]] convlet_convolution_desc desc(const convlet_type& type) const;
  [[nodiscard]] size_t taps() const { return kernel * kernel * input_channels / groups; }
  [[nodiscard]] size_t output_size() const { return (size + stride - 1) / stride; }
};

std::vector<Layer> read_layers();

}  // namespace convlet::bench
