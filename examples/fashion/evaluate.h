/* Measures a network's accuracy and speed. */
#pragma once

#include "dataset.h"
#include "network.h"

typedef struct {
  size_t correct;
  double images_per_second;
} Evaluation;

/* Classifies the data set once, and again until `milliseconds` have passed. The speed is that of
 * the fastest pass, from pixels to classes. */
Evaluation evaluate(Network* network, const Dataset* dataset, size_t batch, size_t milliseconds);
