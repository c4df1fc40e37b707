#include "convert.h"

#include "dataset.h"

void convert_pixels(const uint8_t* pixels, size_t images, convlet_dtype dtype, void* input) {
  const size_t count = images * kImagePixels;
  if (dtype == CONVLET_F32) {
    for (size_t i = 0; i < count; i++) ((float*)input)[i] = (float)pixels[i] * kPixelScale;
  } else {
    for (size_t i = 0; i < count; i++) ((int8_t*)input)[i] = (int8_t)(pixels[i] + kPixelZeroPoint);
  }
}

/* Quantization keeps the order of scores, so int8 ones are compared as they are stored. */
static float score_at(const void* scores, convlet_dtype dtype, size_t index) {
  return dtype == CONVLET_F32 ? ((const float*)scores)[index]
                              : (float)((const int8_t*)scores)[index];
}

void pick_classes(const void* scores, size_t images, convlet_dtype dtype, uint8_t* classes) {
  for (size_t image = 0; image < images; image++) {
    const size_t first = image * kClasses;
    size_t best = first;
    for (size_t i = first + 1; i < first + kClasses; i++) {
      if (score_at(scores, dtype, i) > score_at(scores, dtype, best)) best = i;
    }
    classes[image] = (uint8_t)(best - first);
  }
}
