/* Reads a file, plain or gzipped, and fails unless it holds exactly what is asked of it. `what`
 * names the data for the error message. */
#pragma once

#include <stddef.h>
#include <zlib.h>

typedef struct {
  const char* path;
  gzFile file;
} Reader;

Reader open_reader(const char* path);

void read_bytes(Reader reader, void* out, size_t bytes, const char* what);

/* The caller frees the result. */
void* read_array(Reader reader, size_t count, size_t element_bytes, const char* what);

/* Fails if any data is left. */
void close_reader(Reader reader);
