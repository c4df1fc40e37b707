/* A model as a Convlet graph, with its buffers. */
#pragma once

#include <convlet.h>

#include "model.h"

typedef struct Network Network;

/* `dtype` is CONVLET_F32 or CONVLET_QS8. The executor's pool must outlive the network. */
Network* create_network(const Model* model, convlet_dtype dtype, size_t batch,
                        convlet_executor executor);

/* Writes the class of each image. `count` is at most the batch. */
void classify(Network* network, const uint8_t* pixels, size_t count, uint8_t* classes);

/* A line for each step of a run: a layer, or several fused ones, and their kernels. */
void print_steps(Network* network);

void destroy_network(Network* network);
