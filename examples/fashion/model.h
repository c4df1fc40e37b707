/* The contents of a model file, whose format docs/demo.md describes. Tensor 0 is the image, and
 * tensor n is the output of the n-th layer. */
#pragma once

#include <convlet.h>

enum { kMaxLayers = 64, kMaxLayerInputs = 2, kLayerNameBytes = 16 };

typedef enum { kConvolution = 1, kAdd = 2, kMultiply = 3 } LayerKind;

typedef struct {
  size_t input_channels;
  size_t output_channels;
  size_t groups;
  size_t kernel_side;
  size_t stride;
  size_t padding;
  float* weights;
  float* bias;
  int8_t* int8_weights;
  float* int8_weight_scales;
  int32_t* int8_bias;
} Convolution;

typedef struct {
  char name[kLayerNameBytes];
  LayerKind kind;
  size_t input_count;
  uint32_t inputs[kMaxLayerInputs];
  float output_min;
  float output_max;
  Convolution convolution;
} Layer;

typedef struct {
  size_t layer_count;
  Layer layers[kMaxLayers];
  convlet_type int8_types[kMaxLayers + 1]; /* for each tensor */
} Model;

/* Checks the file's structure. Scales, clamps and shapes are left for Convlet to check. */
Model* load_model(const char* path);

void free_model(Model* model);
