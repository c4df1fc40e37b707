#include "network.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "convert.h"
#include "dataset.h"
#include "fail.h"

struct Network {
  convlet_dtype dtype;
  convlet_executor executor;
  convlet_operator* graph;
  void* images;
  size_t image_bytes;
  convlet_output scores;
  void* workspace;
  size_t workspace_bytes;
  bool prints_steps;
};

static void check(convlet_status status) {
  if (status != CONVLET_OK) fail("%s", convlet_last_error());
}

static convlet_type tensor_type(const Model* model, convlet_dtype dtype, size_t tensor) {
  return dtype == CONVLET_F32 ? (convlet_type){.dtype = CONVLET_F32} : model->int8_types[tensor];
}

static convlet_status create_convolution(const Layer* layer, const convlet_type* inputs,
                                         convlet_type output, convlet_operator** op) {
  const Convolution* conv = &layer->convolution;
  convlet_convolution_desc desc;
  convlet_init_convolution_desc(&desc, sizeof desc);
  desc.input = inputs[0];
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

static convlet_status create_classifier(const Layer* layer, const convlet_type* inputs,
                                        convlet_type output, convlet_operator** op) {
  const Convolution* conv = &layer->convolution;
  convlet_fully_connected_desc desc;
  convlet_init_fully_connected_desc(&desc, sizeof desc);
  desc.input = inputs[0];
  desc.output = output;
  desc.input_channels = conv->input_channels;
  desc.output_channels = conv->output_channels;
  desc.output_min = layer->output_min;
  desc.output_max = layer->output_max;
  const bool is_f32 = output.dtype == CONVLET_F32;
  desc.weight_type.dtype = output.dtype;
  desc.weights = is_f32 ? (const void*)conv->weights : conv->int8_weights;
  desc.weight_scales = is_f32 ? NULL : conv->int8_weight_scales;
  desc.bias = is_f32 ? (const void*)conv->bias : conv->int8_bias;
  return convlet_create_fully_connected(NULL, &desc, op);
}

static convlet_status create_binary(const Layer* layer, const convlet_type* inputs,
                                    convlet_type output, convlet_operator** op) {
  convlet_binary_desc desc;
  convlet_init_binary_desc(&desc, sizeof desc);
  desc.a = inputs[0];
  desc.b = inputs[1];
  desc.output = output;
  desc.output_min = layer->output_min;
  desc.output_max = layer->output_max;
  return layer->kind == kAdd ? convlet_create_add(NULL, &desc, op)
                             : convlet_create_multiply(NULL, &desc, op);
}

static convlet_operator* create_layer(const Model* model, convlet_dtype dtype, size_t index) {
  const Layer* layer = &model->layers[index];
  const Convolution* conv = &layer->convolution;
  convlet_type inputs[kMaxLayerInputs] = {0};
  for (size_t i = 0; i < layer->input_count; i++) {
    inputs[i] = tensor_type(model, dtype, layer->inputs[i]);
  }
  const convlet_type output = tensor_type(model, dtype, index + 1);
  const bool is_classifier = index + 1 == model->layer_count && conv->kernel_side == 1 &&
                             conv->stride == 1 && conv->groups == 1;
  convlet_operator* op = NULL;
  const convlet_status status = layer->kind != kConvolution
                                    ? create_binary(layer, inputs, output, &op)
                                : is_classifier ? create_classifier(layer, inputs, output, &op)
                                                : create_convolution(layer, inputs, output, &op);
  if (status != CONVLET_OK) fail("layer %s: %s", layer->name, convlet_last_error());
  return op;
}

static void print_step(void* user, const char* nodes, const char* kernels) {
  const Network* network = user;
  if (network->prints_steps) printf("%-47s %s\n", nodes, kernels);
}

/* The model's tensor numbers serve as the graph's ids. */
static void create_graph(Network* network, const Model* model) {
  convlet_operator* operators[kMaxLayers];
  convlet_graph_node nodes[kMaxLayers];
  uint32_t results[kMaxLayers];
  for (size_t i = 0; i < model->layer_count; i++) {
    const Layer* layer = &model->layers[i];
    operators[i] = create_layer(model, network->dtype, i);
    results[i] = (uint32_t)i + 1;
    nodes[i] = (convlet_graph_node){operators[i],       layer->name, layer->inputs,
                                    layer->input_count, &results[i], 1};
  }
  const convlet_graph_input images = {0, tensor_type(model, network->dtype, 0)};
  convlet_graph_desc desc;
  convlet_init_graph_desc(&desc, sizeof desc);
  desc.inputs = &images;
  desc.input_count = 1;
  desc.outputs = &results[model->layer_count - 1];
  desc.output_count = 1;
  desc.nodes = nodes;
  desc.node_count = model->layer_count;
  desc.after_step = print_step;
  desc.user = network;
  check(convlet_create_graph(NULL, &desc, &network->graph));
  for (size_t i = 0; i < model->layer_count; i++) convlet_destroy(operators[i]);
}

Network* create_network(const Model* model, convlet_dtype dtype, size_t batch,
                        convlet_executor executor) {
  Network* network = allocate(1, sizeof *network);
  network->dtype = dtype;
  network->executor = executor;
  create_graph(network, model);

  convlet_shape shape = {4, {batch, kImageSide, kImageSide, 1}};
  check(convlet_setup(network->graph, &shape, 1));
  check(convlet_output_shape(network->graph, 0, &shape));
  const size_t scores = shape.dims[1] * shape.dims[2] * shape.dims[3];
  if (scores != kClasses) fail("the model gives %zu scores, expected %d", scores, kClasses);
  check(convlet_workspace_bytes(network->graph, executor.threads, &network->workspace_bytes));

  const size_t element_bytes = dtype == CONVLET_F32 ? sizeof(float) : sizeof(int8_t);
  network->images = allocate(batch * kImagePixels, element_bytes);
  network->image_bytes = batch * kImagePixels * element_bytes;
  network->scores.data = allocate(batch * kClasses, element_bytes);
  network->scores.bytes = batch * kClasses * element_bytes;
  network->workspace = allocate(network->workspace_bytes, 1);
  return network;
}

static void run(const Network* network) {
  const convlet_input images = {network->images, network->image_bytes, NULL};
  check(convlet_run(network->graph, &images, 1, &network->scores, 1, network->workspace,
                    network->workspace_bytes, &network->executor));
}

void classify(Network* network, const uint8_t* pixels, size_t count, uint8_t* classes) {
  convert_pixels(pixels, count, network->dtype, network->images);
  run(network);
  pick_classes(network->scores.data, count, network->dtype, classes);
}

void print_steps(Network* network) {
  network->prints_steps = true;
  run(network);
  network->prints_steps = false;
}

void destroy_network(Network* network) {
  convlet_destroy(network->graph);
  free(network->images);
  free(network->scores.data);
  free(network->workspace);
  free(network);
}
