/* Any error ends the demo, with its reason. */
#pragma once

#include <stddef.h>

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char* format, ...);

/* calloc that never returns NULL. */
void* allocate(size_t count, size_t element_bytes);
