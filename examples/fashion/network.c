#include "network.h"

#include <stdlib.h>

#include "convert.h"
#include "dataset.h"
#include "fail.h"

typedef struct {
  convlet_type type;
  convlet_shape shape;
  void* data;
  size_t bytes;
} Tensor;

struct Network {
  const Model* model;
  convlet_executor executor;
  convlet_operator* operators[kMaxLayers];
  Tensor tensors[kMaxLayers + 1];
  void* workspace; /* the layers run one at a time, so they share it */
  size_t workspace_bytes;
};

static void check(convlet_status status, const Layer* layer) {
  if (status != CONVLET_OK) fail("layer %s: %s", layer->name, convlet_last_error());
}

static size_t element_count(const convlet_shape* shape) {
  size_t count = 1;
  for (size_t i = 0; i < shape->rank; i++) count *= shape->dims[i];
  return count;
}

static void allocate_tensor(Tensor* tensor) {
  const size_t element_bytes = tensor->type.dtype == CONVLET_F32 ? sizeof(float) : sizeof(int8_t);
  tensor->data = allocate(element_count(&tensor->shape), element_bytes);
  tensor->bytes = element_count(&tensor->shape) * element_bytes;
}

static convlet_status create_convolution(const Layer* layer, const Tensor* tensors,
                                         convlet_type output, convlet_operator** op) {
  const Convolution* conv = &layer->convolution;
  convlet_convolution_desc desc;
  convlet_init_convolution_desc(&desc, sizeof desc);
  desc.input = tensors[layer->inputs[0]].type;
  desc.output = output;
  desc.input_channels = conv->input_channels;
  desc.output_channels = conv->output_channels;
  desc.groups = conv->groups;
  desc.kernel_height = desc.kernel_width = conv->kernel_side;
  desc.stride_height = desc.stride_width = conv->stride;
  desc.pad_top = desc.pad_right = desc.pad_bottom = desc.pad_left = conv->padding;
  desc.output_min = layer->output_min;
  desc.output_max = layer->output_max;
  if (output.dtype == CONVLET_F32) {
    desc.weights = conv->weights;
    desc.bias = conv->bias;
  } else {
    desc.weight_type.dtype = CONVLET_QS8;
    desc.weights = conv->int8_weights;
    desc.weight_scales = conv->int8_weight_scales;
    desc.bias = conv->int8_bias;
  }
  return convlet_create_convolution(NULL, &desc, op);
}

static convlet_status create_binary(const Layer* layer, const Tensor* tensors, convlet_type output,
                                    convlet_operator** op) {
  convlet_binary_desc desc;
  convlet_init_binary_desc(&desc, sizeof desc);
  desc.a = tensors[layer->inputs[0]].type;
  desc.b = tensors[layer->inputs[1]].type;
  desc.output = output;
  desc.output_min = layer->output_min;
  desc.output_max = layer->output_max;
  return layer->kind == kAdd ? convlet_create_add(NULL, &desc, op)
                             : convlet_create_multiply(NULL, &desc, op);
}

static void add_layer(Network* network, size_t index) {
  const Layer* layer = &network->model->layers[index];
  const Tensor* tensors = network->tensors;
  Tensor* output = &network->tensors[index + 1];
  convlet_operator** op = &network->operators[index];
  check(layer->kind == kConvolution ? create_convolution(layer, tensors, output->type, op)
                                    : create_binary(layer, tensors, output->type, op),
        layer);

  convlet_shape shapes[kMaxLayerInputs];
  for (size_t i = 0; i < layer->input_count; i++) shapes[i] = tensors[layer->inputs[i]].shape;
  check(convlet_setup(*op, shapes, layer->input_count), layer);
  check(convlet_output_shape(*op, 0, &output->shape), layer);
  allocate_tensor(output);

  size_t workspace_bytes = 0;
  check(convlet_workspace_bytes(*op, network->executor.threads, &workspace_bytes), layer);
  if (workspace_bytes > network->workspace_bytes) network->workspace_bytes = workspace_bytes;
}

Network* create_network(const Model* model, convlet_dtype dtype, size_t batch,
                        convlet_executor executor) {
  Network* network = allocate(1, sizeof *network);
  network->model = model;
  network->executor = executor;
  const convlet_type f32 = {.dtype = CONVLET_F32};
  for (size_t i = 0; i <= model->layer_count; i++) {
    network->tensors[i].type = dtype == CONVLET_F32 ? f32 : model->int8_types[i];
  }
  network->tensors[0].shape = (convlet_shape){4, {batch, kImageSide, kImageSide, 1}};
  allocate_tensor(&network->tensors[0]);
  for (size_t i = 0; i < model->layer_count; i++) add_layer(network, i);

  const size_t scores = element_count(&network->tensors[model->layer_count].shape) / batch;
  if (scores != kClasses) fail("the model gives %zu scores, expected %d", scores, kClasses);
  network->workspace = allocate(network->workspace_bytes, 1);
  return network;
}

static void run_layer(Network* network, size_t index) {
  const Layer* layer = &network->model->layers[index];
  convlet_input inputs[kMaxLayerInputs];
  for (size_t i = 0; i < layer->input_count; i++) {
    const Tensor* source = &network->tensors[layer->inputs[i]];
    inputs[i] = (convlet_input){source->data, source->bytes, NULL};
  }
  const Tensor* result = &network->tensors[index + 1];
  const convlet_output output = {result->data, result->bytes, NULL};
  check(convlet_run(network->operators[index], inputs, layer->input_count, &output, 1,
                    network->workspace, network->workspace_bytes, &network->executor),
        layer);
}

void classify(Network* network, const uint8_t* pixels, size_t count, uint8_t* classes) {
  const size_t layer_count = network->model->layer_count;
  const Tensor* images = &network->tensors[0];
  const Tensor* scores = &network->tensors[layer_count];
  convert_pixels(pixels, count, images->type.dtype, images->data);
  for (size_t i = 0; i < layer_count; i++) run_layer(network, i);
  pick_classes(scores->data, count, scores->type.dtype, classes);
}

const char* layer_kernel_name(const Network* network, size_t layer) {
  return convlet_kernel_name(network->operators[layer]);
}

void destroy_network(Network* network) {
  for (size_t i = 0; i < network->model->layer_count; i++) convlet_destroy(network->operators[i]);
  for (size_t i = 0; i <= network->model->layer_count; i++) free(network->tensors[i].data);
  free(network->workspace);
  free(network);
}
