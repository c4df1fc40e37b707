#include "fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("fashion: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(EXIT_FAILURE);
}

void* allocate(size_t count, size_t element_bytes) {
  void* memory = calloc(count > 0 ? count : 1, element_bytes);
  if (memory == NULL) fail("no memory for %zu elements of %zu bytes", count, element_bytes);
  return memory;
}
