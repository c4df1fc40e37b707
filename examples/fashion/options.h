/* The command line. */
#pragma once

#include <stddef.h>

typedef struct {
  const char* dataset_folder;
  const char* model_path;
  size_t threads;
  size_t batch;
  size_t milliseconds;
} Options;

/* Exits after --help or a mistake. */
Options parse_options(int argc, char** argv);
