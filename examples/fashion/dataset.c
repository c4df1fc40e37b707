#include "dataset.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fail.h"
#include "reader.h"

/* An IDX file's first word is its element type, then its rank. */
enum { kIdxUnsignedBytes = 0x0800 };

static size_t read_big_endian_word(Reader reader) {
  uint8_t bytes[4];
  read_bytes(reader, bytes, sizeof bytes, "its header");
  size_t word = 0;
  for (size_t i = 0; i < sizeof bytes; i++) word = word << 8 | bytes[i];
  return word;
}

/* The caller frees the result. */
static char* plain_or_gzipped_path(const char* folder, const char* name) {
  const size_t bytes = strlen(folder) + strlen(name) + sizeof "/.gz";
  char* path = allocate(bytes, 1);
  snprintf(path, bytes, "%s/%s", folder, name);
  if (access(path, F_OK) != 0) snprintf(path, bytes, "%s/%s.gz", folder, name);
  return path;
}

/* Reads `*count` labels (rank 1) or images (rank 3). */
static uint8_t* load_idx(const char* folder, const char* name, size_t rank, size_t* count) {
  char* path = plain_or_gzipped_path(folder, name);
  const Reader reader = open_reader(path);
  if (read_big_endian_word(reader) != kIdxUnsignedBytes + rank) {
    fail("%s is not an IDX file of bytes with rank %zu", path, rank);
  }
  *count = read_big_endian_word(reader);
  if (*count == 0) fail("%s has no items", path);
  size_t item_bytes = 1;
  for (size_t i = 1; i < rank; i++) {
    const size_t side = read_big_endian_word(reader);
    if (side != kImageSide) fail("%s: an image's side is %zu, expected %d", path, side, kImageSide);
    item_bytes *= side;
  }
  uint8_t* items = read_array(reader, *count, item_bytes, "its items");
  close_reader(reader);
  free(path);
  return items;
}

Dataset load_dataset(const char* folder) {
  Dataset dataset = {0};
  size_t label_count = 0;
  dataset.pixels = load_idx(folder, "t10k-images-idx3-ubyte", 3, &dataset.count);
  dataset.labels = load_idx(folder, "t10k-labels-idx1-ubyte", 1, &label_count);
  if (label_count != dataset.count) {
    fail("%s has %zu images but %zu labels", folder, dataset.count, label_count);
  }
  for (size_t i = 0; i < label_count; i++) {
    if (dataset.labels[i] >= kClasses) {
      fail("%s: label %zu is %d, expected 0 to %d", folder, i, dataset.labels[i], kClasses - 1);
    }
  }
  return dataset;
}

void free_dataset(Dataset* dataset) {
  free(dataset->pixels);
  free(dataset->labels);
}
