#include "reader.h"

#include <errno.h>
#include <string.h>

#include "fail.h"

Reader open_reader(const char* path) {
  const Reader reader = {path, gzopen(path, "rb")};
  if (reader.file == NULL) fail("%s: %s", path, strerror(errno));
  return reader;
}

static size_t read_at_most(Reader reader, void* out, size_t bytes) {
  const size_t count = gzfread(out, 1, bytes, reader.file);
  int status = Z_OK;
  const char* path_and_reason = gzerror(reader.file, &status);
  if (status != Z_OK) fail("%s", path_and_reason);
  return count;
}

void read_bytes(Reader reader, void* out, size_t bytes, const char* what) {
  if (read_at_most(reader, out, bytes) != bytes) fail("%s ends within %s", reader.path, what);
}

void* read_array(Reader reader, size_t count, size_t element_bytes, const char* what) {
  void* array = allocate(count, element_bytes);
  read_bytes(reader, array, count * element_bytes, what);
  return array;
}

void close_reader(Reader reader) {
  char extra = 0;
  if (read_at_most(reader, &extra, 1) != 0) fail("%s has data after its end", reader.path);
  gzclose(reader.file);
}
