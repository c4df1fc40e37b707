/* The two ends of the network: pixels to its input, and its scores to classes. `dtype` is the
 * network's, CONVLET_F32 or CONVLET_QS8. */
#pragma once

#include <convlet.h>

/* The network sees a pixel as 0 to 1. */
static const float kPixelScale = 1.0F / 255;
enum { kPixelZeroPoint = -128 };

void convert_pixels(const uint8_t* pixels, size_t images, convlet_dtype dtype, void* input);

void pick_classes(const void* scores, size_t images, convlet_dtype dtype, uint8_t* classes);
