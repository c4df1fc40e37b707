#include "evaluate.h"

#include <stdlib.h>
#include <time.h>

#include "fail.h"

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void classify_all(Network* network, const Dataset* dataset, size_t batch, uint8_t* classes) {
  for (size_t first = 0; first < dataset->count; first += batch) {
    const size_t left = dataset->count - first;
    classify(network, dataset->pixels + first * kImagePixels, left < batch ? left : batch,
             classes + first);
  }
}

Evaluation evaluate(Network* network, const Dataset* dataset, size_t batch, size_t milliseconds) {
  Evaluation evaluation = {0};
  uint8_t* classes = allocate(dataset->count, 1);
  const double deadline = seconds_now() + 1e-3 * (double)milliseconds;
  do {
    const double start = seconds_now();
    classify_all(network, dataset, batch, classes);
    const double speed = (double)dataset->count / (seconds_now() - start);
    if (speed > evaluation.images_per_second) evaluation.images_per_second = speed;
  } while (seconds_now() < deadline);

  for (size_t i = 0; i < dataset->count; i++) {
    if (classes[i] == dataset->labels[i]) evaluation.correct++;
  }
  free(classes);
  return evaluation;
}
