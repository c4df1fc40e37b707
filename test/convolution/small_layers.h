#pragma once

#include <vector>

#include "support/convolution_layer.h"

namespace convlet::test {

// One small layer for each direct algorithm, with 20 output channels and no weights yet.
inline std::vector<Layer> layer_for_each_algorithm() {
  std::vector<Layer> layers{Layer({1, 3, 5, 20}, 20),        Layer({1, 1, 1, 20}, 20),
                            Layer({1, 4, 5, 6}, 20, 3),      Layer({1, 4, 9, 20}, 20, 3, 20),
                            Layer({1, 4, 5, 10}, 20, 2, 10), Layer({1, 4, 5, 20}, 20, 3, 5),
                            Layer({1, 3, 5, 20}, 20, 1, 20)};
  for (Layer& layer : layers) {
    layer.fields.padding = CONVLET_PADDING_SAME;
    layer.fields.algorithm = CONVLET_ALGORITHM_DIRECT;
  }
  return layers;
}

}  // namespace convlet::test
