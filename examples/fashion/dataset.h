/* Fashion-MNIST's test images and their labels. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { kImageSide = 28, kImagePixels = kImageSide * kImageSide, kClasses = 10 };

typedef struct {
  size_t count;
  uint8_t* pixels; /* kImagePixels for each image */
  uint8_t* labels; /* below kClasses */
} Dataset;

/* Reads t10k-images-idx3-ubyte and t10k-labels-idx1-ubyte, with or without ".gz". */
Dataset load_dataset(const char* folder);

void free_dataset(Dataset* dataset);
