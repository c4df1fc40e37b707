// Prints the nanoseconds of the convlet_run calls that call_cost.py makes from Python.
#include <convlet.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr size_t kChannels = 8;
constexpr convlet_shape kShape{4, {1, 4, 4, kChannels}};

void check(convlet_status status) {
  if (status == CONVLET_OK) return;
  std::fprintf(stderr, "%s\n", convlet_last_error());
  std::exit(1);
}

// Takes the operator over. Its inputs and its output all have kShape.
void report(const char* name, convlet_operator* op, size_t input_count) {
  const convlet_shape shapes[] = {kShape, kShape};
  check(convlet_setup(op, shapes, input_count));
  size_t workspace_bytes = 0;
  check(convlet_workspace_bytes(op, 1, &workspace_bytes));
  std::vector<char> workspace(workspace_bytes);
  float from[4 * 4 * kChannels]{};
  float to[std::size(from)];
  const convlet_input inputs[] = {{from, sizeof from, nullptr}, {from, sizeof from, nullptr}};
  const convlet_output output{to, sizeof to, nullptr};

  constexpr int kRounds = 25;
  constexpr int kCalls = 2000;
  double least = HUGE_VAL;
  for (int round = 0; round < kRounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < kCalls; ++call) {
      check(convlet_run(op, inputs, input_count, &output, 1, workspace.data(), workspace_bytes,
                        nullptr));
    }
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    least = std::min(least, time.count() / kCalls);
  }
  std::printf("%s %.1f\n", name, least);
  convlet_destroy(op);
}

}  // namespace

int main() {
  const std::vector<float> weights(kChannels * 3 * 3 * kChannels, 1);
  convlet_convolution_desc convolution;
  convlet_init_convolution_desc(&convolution, sizeof convolution);
  convolution.input_channels = convolution.output_channels = kChannels;
  convolution.kernel_height = convolution.kernel_width = 3;
  convolution.padding = CONVLET_PADDING_SAME;
  convolution.weights = weights.data();
  convlet_operator* op = nullptr;
  check(convlet_create_convolution(nullptr, &convolution, &op));
  report("convolution", op, 1);

  convlet_binary_desc binary;
  convlet_init_binary_desc(&binary, sizeof binary);
  check(convlet_create_add(nullptr, &binary, &op));
  report("add", op, 2);
}
