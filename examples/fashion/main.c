/* Classifies Fashion-MNIST images in f32 and in int8. See docs/demo.md. */
#include <convlet.h>
#include <pthreadpool.h>
#include <stdio.h>

#include "dataset.h"
#include "evaluate.h"
#include "fail.h"
#include "model.h"
#include "network.h"
#include "options.h"

static void print_evaluation(const char* type, Network* network, const Dataset* dataset,
                             const Options* options) {
  const Evaluation result = evaluate(network, dataset, options->batch, options->milliseconds);
  printf("%-5s %zu of %zu correct (%.2f%%), %.0f images a second\n", type, result.correct,
         dataset->count, 100.0 * (double)result.correct / (double)dataset->count,
         result.images_per_second);
}

int main(int argc, char** argv) {
  const Options options = parse_options(argc, argv);
  Dataset dataset = load_dataset(options.dataset_folder);
  Model* model = load_model(options.model_path);

  pthreadpool_t pool = pthreadpool_create(options.threads);
  if (pool == NULL) fail("cannot start %zu threads", options.threads);
  const convlet_executor executor = convlet_pthreadpool_executor(pool);
  Network* f32 = create_network(model, CONVLET_F32, options.batch, executor);
  Network* int8 = create_network(model, CONVLET_QS8, options.batch, executor);

  print_steps(f32);
  putchar('\n');
  print_steps(int8);
  printf("\ninstruction set: %s, threads: %zu, batch: %zu\n", convlet_context_isa(NULL),
         executor.threads, options.batch);
  print_evaluation("f32", f32, &dataset, &options);
  print_evaluation("int8", int8, &dataset, &options);

  destroy_network(int8);
  destroy_network(f32);
  pthreadpool_destroy(pool);
  free_model(model);
  free_dataset(&dataset);
  return 0;
}
