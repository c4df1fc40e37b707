/* Feeds frames with padded rows to the camera loop of docs/mobile.md. */
#include "camera_loop.h"

#include <stdio.h>

enum { kWidth = 320, kHeight = 240, kRowBytes = kWidth * 4 + 64 };

static uint8_t frame[kHeight][kRowBytes];
static Camera camera;

/* Feature f is colour f % 3 of the window's centre. */
static int count_wrong_features(void) {
  int wrong = 0;
  for (int y = 0; y < kCrop / 2; ++y) {
    for (int x = 0; x < kCrop / 2; ++x) {
      const int row = (kHeight - kCrop) / 2 + 2 * y + 1;
      const int column = (kWidth - kCrop) / 2 + 2 * x + 1;
      for (int f = 0; f < kFeatures; ++f) {
        wrong += camera.features[y][x][f] != frame[row][column * 4 + f % 3];
      }
    }
  }
  return wrong;
}

int main(void) {
  int8_t weights[kFeatures][3][3][3] = {0};
  for (int f = 0; f < kFeatures; ++f) weights[f][1][1][f % 3] = 1;
  convlet_status status = camera_open(&camera, (const int8_t*)weights, 6, 2);
  int wrong = 0;
  for (int time = 0; time < 3 && status == CONVLET_OK; ++time) {
    for (int y = 0; y < kHeight; ++y) {
      for (int i = 0; i < kRowBytes; ++i) frame[y][i] = (uint8_t)((y * 31 + i * 7 + time) % 251);
    }
    status = camera_frame(&camera, (const uint8_t*)frame, kWidth, kHeight, kRowBytes);
    wrong += count_wrong_features();
  }
  camera_close(&camera);
  printf("status %d %s, %d wrong features\n", status, convlet_last_error(), wrong);
  return status != CONVLET_OK || wrong != 0;
}
