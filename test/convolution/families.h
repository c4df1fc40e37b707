// Families of random layers that each aim at one algorithm or hazard.
#pragma once

#include "support/convolution_layer.h"

namespace convlet::test {

struct Sweep {
  size_t cases;
  Family family;
};

// clang-format off
inline constexpr Sweep kSweeps[] = {
    {120, {.name = "anything", .batch = {1, 3}, .groups = {1, 3}, .group_inputs = {1, 9},
           .group_outputs = {1, 19}, .kernel = {1, 5}, .stride = {1, 4}, .dilation = {1, 3},
           .max_padding = 6}},
    {60, {.name = "pointwise", .height = {1, 5}, .width = {1, 9}, .group_inputs = {1, 70},
          .group_outputs = {1, 140}}},
    {30, {.name = "pointwise_strided", .height = {1, 7}, .width = {1, 9}, .groups = {1, 2},
          .group_inputs = {1, 40}, .group_outputs = {1, 70}, .stride = {1, 3}, .max_padding = 1}},
    {30, {.name = "spatial", .height = {1, 7}, .width = {1, 12}, .group_inputs = {1, 35},
          .group_outputs = {1, 70}, .kernel = {2, 3}, .stride = {1, 2}, .max_padding = 2}},
    {30, {.name = "few_outputs", .height = {1, 9}, .width = {1, 60}, .groups = {1, 2},
          .group_inputs = {1, 60}, .group_outputs = {1, 24}, .kernel = {1, 3}, .stride = {1, 2},
          .dilation = {1, 2}, .max_padding = 1}},
    {6, {.name = "mostly_padding", .height = {3, 14}, .width = {3, 14}, .group_inputs = {8, 100},
         .group_outputs = {10, 40}, .kernel = {2, 5}, .stride = {1, 2}, .dilation = {1, 6},
         .max_padding = 12}},
    {25, {.name = "stem", .batch = {1, 1}, .width = {1, 40}, .group_inputs = {1, 4},
          .group_outputs = {1, 40}, .kernel = {3, 7}, .stride = {1, 2}, .max_padding = 3,
          .square = true}},
    {60, {.name = "depthwise_square", .height = {1, 9}, .groups = {2, 70}, .kernel = {3, 7},
          .stride = {1, 2}, .max_padding = 3, .square = true}},
    {40, {.name = "depthwise_any", .height = {1, 9}, .groups = {2, 36}, .kernel = {1, 6},
          .stride = {1, 3}, .dilation = {1, 3}, .max_padding = 5}},
    {24, {.name = "depthwise_3x3", .height = {1, 11}, .width = {1, 24}, .groups = {17, 200},
          .kernel = {3, 3}, .stride = {1, 2}, .max_padding = 2}},
    {8, {.name = "depthwise_tall", .batch = {1, 1}, .height = {5, 13}, .width = {5, 14},
         .groups = {49, 130}, .kernel = {5, 7}, .max_padding = 3, .square = true}},
    {2, {.name = "sliced_and_padded", .batch = {1, 1}, .height = {1, 4}, .width = {1, 4},
         .group_inputs = {350, 450}, .group_outputs = {1, 20}, .kernel = {5, 6},
         .dilation = {1, 2}, .max_padding = 5}},
    {16, {.name = "depthwise_wide", .height = {1, 9}, .width = {1, 16}, .groups = {33, 140},
          .kernel = {1, 7}, .stride = {1, 3}, .dilation = {1, 2}, .max_padding = 4}},
    {12, {.name = "depthwise_dilated", .batch = {1, 1}, .height = {6, 16}, .width = {14, 40},
          .groups = {2, 20}, .group_outputs = {1, 2}, .kernel = {2, 3}, .stride = {1, 2},
          .dilation = {2, 4}, .max_padding = 4}},
    {40, {.name = "depthwise_multiplier", .height = {1, 7}, .width = {1, 12}, .groups = {2, 18},
          .group_outputs = {2, 9}, .kernel = {1, 4}, .stride = {1, 2}, .dilation = {1, 2},
          .max_padding = 2}},
    {60, {.name = "depthwise_few_channels", .width = {1, 50}, .groups = {1, 5}, .kernel = {1, 5},
          .stride = {1, 2}, .dilation = {1, 2}, .max_padding = 3}},
    {40, {.name = "narrow_groups", .height = {1, 6}, .width = {1, 10}, .groups = {2, 17},
          .group_inputs = {2, 8}, .group_outputs = {1, 8}, .kernel = {1, 3}, .stride = {1, 2},
          .dilation = {1, 2}, .max_padding = 1}},
    {20, {.name = "groups_of_four", .height = {1, 6}, .width = {1, 14}, .groups = {2, 20},
          .group_inputs = {4, 4}, .group_outputs = {4, 4}, .kernel = {3, 3}, .stride = {1, 2},
          .max_padding = 1}},
    {50, {.name = "channel_scaling", .height = {1, 6}, .groups = {1, 70}}},
    {20, {.name = "scaling_of_vectors", .batch = {1, 30}, .height = {1, 2}, .width = {1, 2},
          .groups = {1, 90}, .group_outputs = {1, 2}}},
    {30, {.name = "one_pixel", .batch = {1, 1}, .height = {1, 1}, .width = {1, 1},
          .group_inputs = {1, 100}, .group_outputs = {1, 200}, .kernel = {1, 2}}},
    {20, {.name = "signal", .height = {1, 1}, .width = {20, 150}, .groups = {1, 2},
          .group_inputs = {1, 8}, .group_outputs = {1, 20}, .kernel = {1, 3}, .stride = {1, 5},
          .dilation = {1, 16}}},
    {8, {.name = "large_kernel", .batch = {1, 1}, .height = {1, 6}, .width = {1, 24},
         .groups = {1, 3}, .group_inputs = {1, 3}, .group_outputs = {1, 9}, .kernel = {8, 31},
         .stride = {1, 3}, .max_padding = 3}},
    {3, {.name = "wide_image", .batch = {1, 1}, .height = {1, 3}, .width = {1000, 5000},
         .group_inputs = {1, 5}, .group_outputs = {1, 9}, .kernel = {1, 3}, .stride = {1, 2},
         .max_padding = 1}},
    {3, {.name = "wide_depthwise", .batch = {1, 1}, .height = {1, 3}, .width = {600, 3000},
         .groups = {2, 40}, .kernel = {3, 5}, .stride = {1, 2}, .max_padding = 1, .square = true}},
    {3, {.name = "many_channels", .batch = {1, 1}, .height = {1, 3}, .width = {1, 4},
         .groups = {1000, 5000}, .kernel = {1, 3}, .max_padding = 1, .square = true}},
    // Enough work that threads pay off, split by pixels or by channels.
    {2, {.name = "threaded_pixels", .height = {20, 30}, .width = {20, 30}, .group_inputs = {8, 24},
         .group_outputs = {20, 40}, .kernel = {1, 3}, .max_padding = 1}},
    {2, {.name = "threaded_channels", .height = {2, 4}, .width = {3, 5}, .group_inputs = {200, 400},
         .group_outputs = {300, 600}}},
    {2, {.name = "threaded_depthwise", .height = {25, 40}, .width = {25, 40}, .groups = {40, 100},
         .kernel = {1, 5}, .max_padding = 2, .square = true}},
};
// clang-format on

}  // namespace convlet::test
