/* A model as Convlet operators, with the buffers between them. */
#pragma once

#include <convlet.h>

#include "model.h"

typedef struct Network Network;

/* `dtype` is CONVLET_F32 or CONVLET_QS8. The model and the executor's pool must outlive the
 * network. */
Network* create_network(const Model* model, convlet_dtype dtype, size_t batch,
                        convlet_executor executor);

/* Writes the class of each image. `count` is at most the batch. */
void classify(Network* network, const uint8_t* pixels, size_t count, uint8_t* classes);

const char* layer_kernel_name(const Network* network, size_t layer);

void destroy_network(Network* network);
