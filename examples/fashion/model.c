#include "model.h"

#include <stdlib.h>
#include <string.h>

#include "convert.h"
#include "fail.h"
#include "reader.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "A model file's numbers are read as they are, which takes a little-endian machine."
#endif

/* With these limits, a layer's weights number less than 2^32. */
enum { kMaxChannels = 2048, kMaxKernelSide = 28 };

static const char kMagic[] = "FASHION1";

static size_t read_count(Reader reader, size_t min, size_t max, const char* what) {
  uint32_t word = 0;
  read_bytes(reader, &word, sizeof word, what);
  const size_t count = word;
  if (count < min || count > max) {
    fail("%s: %s is %zu, expected %zu to %zu", reader.path, what, count, min, max);
  }
  return count;
}

static convlet_type read_int8_type(Reader reader) {
  convlet_type type = {.dtype = CONVLET_QS8};
  read_bytes(reader, &type.scale, sizeof type.scale, "a scale");
  read_bytes(reader, &type.zero_point, sizeof type.zero_point, "a zero point");
  return type;
}

static Convolution read_convolution(Reader reader) {
  Convolution conv;
  conv.input_channels = read_count(reader, 1, kMaxChannels, "an input channel count");
  conv.output_channels = read_count(reader, 1, kMaxChannels, "an output channel count");
  conv.groups = read_count(reader, 1, conv.input_channels, "a group count");
  conv.kernel_side = read_count(reader, 1, kMaxKernelSide, "a kernel's side");
  conv.stride = read_count(reader, 1, kMaxKernelSide, "a stride");
  conv.padding = read_count(reader, 0, conv.kernel_side / 2, "a padding");

  const size_t channels = conv.output_channels;
  const size_t taps = conv.kernel_side * conv.kernel_side * (conv.input_channels / conv.groups);
  conv.weights = read_array(reader, channels * taps, sizeof(float), "f32 weights");
  conv.bias = read_array(reader, channels, sizeof(float), "an f32 bias");
  conv.int8_weights = read_array(reader, channels * taps, sizeof(int8_t), "int8 weights");
  conv.int8_weight_scales = read_array(reader, channels, sizeof(float), "weight scales");
  conv.int8_bias = read_array(reader, channels, sizeof(int32_t), "an int32 bias");
  return conv;
}

static void read_layer(Reader reader, Model* model, size_t index) {
  Layer* layer = &model->layers[index];
  read_bytes(reader, layer->name, kLayerNameBytes, "a layer's name");
  if (layer->name[kLayerNameBytes - 1] != '\0') {
    fail("%s: a layer's name does not end in a zero byte", reader.path);
  }
  layer->kind = (LayerKind)read_count(reader, kConvolution, kMultiply, "a layer's kind");
  layer->input_count = layer->kind == kConvolution ? 1 : 2;
  for (size_t i = 0; i < layer->input_count; i++) {
    layer->inputs[i] = (uint32_t)read_count(reader, 0, index, "a layer's input tensor");
  }
  model->int8_types[index + 1] = read_int8_type(reader);
  read_bytes(reader, &layer->output_min, sizeof layer->output_min, "a clamp");
  read_bytes(reader, &layer->output_max, sizeof layer->output_max, "a clamp");
  if (layer->kind == kConvolution) layer->convolution = read_convolution(reader);
}

Model* load_model(const char* path) {
  const Reader reader = open_reader(path);
  char magic[sizeof kMagic - 1];
  read_bytes(reader, magic, sizeof magic, "its header");
  if (memcmp(magic, kMagic, sizeof magic) != 0) {
    fail("%s is not a model file: it does not start with %s", path, kMagic);
  }
  Model* model = allocate(1, sizeof *model);
  model->layer_count = read_count(reader, 1, kMaxLayers, "the layer count");
  model->int8_types[0] = read_int8_type(reader);
  if (model->int8_types[0].scale != kPixelScale ||
      model->int8_types[0].zero_point != kPixelZeroPoint) {
    fail("%s: the image's type must have a scale of 1/255 and a zero point of -128", path);
  }
  for (size_t i = 0; i < model->layer_count; i++) read_layer(reader, model, i);
  close_reader(reader);
  return model;
}

void free_model(Model* model) {
  for (size_t i = 0; i < model->layer_count; i++) {
    const Convolution* conv = &model->layers[i].convolution;
    free(conv->weights);
    free(conv->bias);
    free(conv->int8_weights);
    free(conv->int8_weight_scales);
    free(conv->int8_bias);
  }
  free(model);
}
