// Times the OpenCL kernels by event profiling, beside a plain kernel and a copy on the device.
#include <convlet_opencl.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness.h"
#include "layers.h"

namespace convlet::bench {
namespace {

// One output for each work item, with the window's shape known to the compiler.
constexpr char kBaselineSource[] = R"(
#pragma OPENCL FP_CONTRACT OFF
kernel void convolve(global const char* input, global char* output, global const char* weights,
                     int size, int pad, int inputs, int group_inputs, float multiplier) {
  const int channel = get_global_id(0), x = get_global_id(1), y = get_global_id(2);
  const int outputs = get_global_size(0), taps = DEPTHWISE ? 1 : group_inputs;
  const int first = DEPTHWISE ? channel : channel / (outputs / (inputs / taps)) * taps;
  int sum = 0;
  for (int place = 0; place < KERNEL * KERNEL; ++place) {
    const uint row = y * STRIDE + place / KERNEL - pad, column = x * STRIDE + place % KERNEL - pad;
    if (row >= size || column >= size) continue;
    for (int i = 0; i < taps; ++i) {
      sum += (input[(row * size + column) * inputs + first + i] + 128) *
             weights[(channel * KERNEL * KERNEL + place) * taps + i];
    }
  }
  const float limited = clamp(sum * multiplier, -128.0f, 127.0f);
  output[(y * get_global_size(1) + x) * outputs + channel] = limited + 0x1.8p23f - 0x1.8p23f;
})";

constexpr char kBinaryBaselineSource[] = R"(
#pragma OPENCL FP_CONTRACT OFF
kernel void combine(global const T* a, global const T* b, global T* output, uint b_elements) {
  const uint i = get_global_id(0);
  const float x = a[i], y = b[BROADCASTS ? i % b_elements : i];
  if (sizeof(T) == 4) {
    output[i] = ADDS ? x + y : x * y;
  } else {
    const float real = ADDS ? x * 0.5f + y * 0.5f : x * y * 0x1p-6f;
    output[i] = clamp(real, -128.0f, 127.0f) + 0x1.8p23f - 0x1.8p23f;
  }
})";

template <class Handle>
using Shared = std::shared_ptr<std::remove_pointer_t<Handle>>;
using Memory = Shared<cl_mem>;
// Enqueues one command and gives its event.
using Command = std::function<void(cl_event*)>;

void check_cl(cl_int code) {
  if (code != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(code));
}

void check_backend(convlet_status status) {
  if (status != CONVLET_OK) throw std::runtime_error(convlet_opencl_last_error());
}

class Device {
 public:
  Device() {
    check_backend(convlet_opencl_create_context(nullptr, &context));
    queue =
        clCreateCommandQueue(convlet_opencl_cl_context(context), convlet_opencl_cl_device(context),
                             CL_QUEUE_PROFILING_ENABLE, &code_);
    check_cl(code_);
  }

  Memory upload(Buffer buffer) {
    cl_mem memory = clCreateBuffer(convlet_opencl_cl_context(context), CL_MEM_COPY_HOST_PTR,
                                   buffer.bytes(), buffer.data(), &code_);
    check_cl(code_);
    return {memory, clReleaseMemObject};
  }

  std::string download(const Memory& memory, size_t bytes) const {
    std::string data(bytes, 0);
    check_cl(clEnqueueReadBuffer(queue, memory.get(), CL_TRUE, 0, bytes, data.data(), 0, nullptr,
                                 nullptr));
    return data;
  }

  // The driver chooses the work groups.
  template <class... Arguments>
  Command baseline(const char* source, const std::string& options, const std::vector<size_t>& items,
                   const Arguments&... arguments) {
    const Shared<cl_program> program(
        clCreateProgramWithSource(convlet_opencl_cl_context(context), 1, &source, nullptr, &code_),
        clReleaseProgram);
    check_cl(
        clBuildProgram(program.get(), 0, nullptr, ("-w " + options).c_str(), nullptr, nullptr));
    cl_kernel created = nullptr;
    check_cl(clCreateKernelsInProgram(program.get(), 1, &created, nullptr));
    const Shared<cl_kernel> kernel(created, clReleaseKernel);
    cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an argument may be a handle.
    (check_cl(clSetKernelArg(created, index++, sizeof arguments, &arguments)), ...);
    return [=, this](cl_event* event) {
      check_cl(clEnqueueNDRangeKernel(queue, kernel.get(), items.size(), nullptr, items.data(),
                                      nullptr, 0, nullptr, event));
    };
  }

  convlet_opencl_context* context = nullptr;
  cl_command_queue queue = nullptr;

 private:
  cl_int code_ = CL_SUCCESS;
};

Device& device() {
  static Device only;
  return only;
}

double seconds_of(const Command& command) {
  cl_event event = nullptr;
  command(&event);
  const Shared<cl_event> owner(event, clReleaseEvent);
  check_cl(clWaitForEvents(1, &event));
  const auto time = [&](cl_profiling_info moment) {
    cl_ulong nanoseconds = 0;
    check_cl(clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, nullptr));
    return nanoseconds;
  };
  return static_cast<double>(time(CL_PROFILING_COMMAND_END) - time(CL_PROFILING_COMMAND_START)) /
         1e9;
}

// Sets `created` up, and times it, the baseline, and a copy that moves as many bytes as the
// tensors hold. The three take turns, and the counters compare their best times.
void compare(
    benchmark::State& state, convlet_opencl_operator* created, const Dtype& dtype,
    const std::vector<convlet_shape>& shapes,
    const std::function<Command(const std::vector<Memory>&, cl_mem output)>& make_baseline) {
  const Shared<convlet_opencl_operator*> op(created, convlet_opencl_destroy);
  check_backend(convlet_opencl_setup(created, shapes.data(), shapes.size()));
  state.SetLabel(convlet_opencl_kernel_name(created));
  convlet_shape output_shape;
  check_backend(convlet_opencl_output_shape(created, 0, &output_shape));
  const size_t output_bytes = element_count(output_shape) * dtype.bytes;

  size_t bytes = output_bytes;
  std::vector<Memory> buffers;
  std::vector<convlet_opencl_tensor> inputs;
  for (const convlet_shape& shape : shapes) {
    buffers.push_back(device().upload(Buffer::random(dtype, element_count(shape))));
    inputs.push_back({buffers.back().get(), 0, nullptr});
    bytes += element_count(shape) * dtype.bytes;
  }
  const auto zeros = [](size_t size) { return device().upload(Buffer(size)); };
  const Memory results[] = {zeros(output_bytes), zeros(output_bytes)};
  const Memory copied[] = {zeros(bytes / 2), zeros(bytes / 2)};
  const convlet_opencl_tensor output = {results[0].get(), 0, nullptr};
  const Command commands[] = {
      [&](cl_event* event) {
        check_backend(convlet_opencl_run(created, device().queue, inputs.data(), inputs.size(),
                                         &output, 1, 0, nullptr, event));
      },
      make_baseline(buffers, results[1].get()),
      [&](cl_event* event) {
        check_cl(clEnqueueCopyBuffer(device().queue, copied[0].get(), copied[1].get(), 0, 0,
                                     bytes / 2, 0, nullptr, event));
      }};

  double best[] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  for ([[maybe_unused]] auto iteration : state) {
    for (size_t i = 0; i < std::size(commands); ++i) {
      seconds_of(commands[i]);  // warms the caches, and lets a driver finish compiling
      const double seconds = seconds_of(commands[i]);
      best[i] = std::min(best[i], seconds);
      if (i == 0) state.SetIterationTime(seconds);
    }
  }
  if (device().download(results[0], output_bytes) != device().download(results[1], output_bytes)) {
    throw std::runtime_error("the baseline's output differs");
  }
  state.counters["best_us"] = best[0] * 1e6;
  state.counters["baseline_us"] = best[1] * 1e6;
  state.counters["speedup"] = best[1] / best[0];
  state.counters["copy_GBps"] = static_cast<double>(bytes) / best[2] / 1e9;
  state.counters["of_copy"] = best[2] / best[0];
}

void time_convolution(benchmark::State& state, const Layer& layer) {
  Buffer weights = Buffer::random(kQs8, layer.output_channels * layer.taps());
  // Keeps most outputs from saturating.
  const float multiplier = 1 / (128 * std::sqrt(static_cast<float>(layer.taps())));
  convlet_convolution_desc desc = layer.desc(kQs8.type(1));
  desc.input.zero_point = -128;
  desc.weight_type.scale = multiplier;
  desc.weights = weights.data();
  convlet_opencl_operator* op = nullptr;
  check_backend(convlet_opencl_create_convolution(device().context, &desc, &op));

  const Memory filters = device().upload(weights);
  const size_t side = layer.output_size();
  const size_t reach = std::max((side - 1) * layer.stride + layer.kernel, layer.size);
  const bool depthwise =
      layer.groups == layer.input_channels && layer.groups == layer.output_channels;
  const std::string options = "-DKERNEL=" + std::to_string(layer.kernel) +
                              " -DSTRIDE=" + std::to_string(layer.stride) +
                              " -DDEPTHWISE=" + (depthwise ? "1" : "0");
  compare(state, op, kQs8, {{4, {1, layer.size, layer.size, layer.input_channels}}},
          [&](const std::vector<Memory>& inputs, cl_mem output) {
            return device().baseline(
                kBaselineSource, options, {layer.output_channels, side, side}, inputs[0].get(),
                output, filters.get(), static_cast<cl_int>(layer.size),
                static_cast<cl_int>((reach - layer.size) / 2),
                static_cast<cl_int>(layer.input_channels),
                static_cast<cl_int>(layer.input_channels / layer.groups), multiplier);
          });
}

void time_binary(benchmark::State& state, bool adds, const Dtype& dtype, const convlet_shape& a,
                 const convlet_shape& b) {
  convlet_binary_desc desc;
  convlet_init_binary_desc(&desc, sizeof desc);
  desc.a = desc.b = dtype.type(1);
  desc.output = dtype.type(adds ? 2 : 64);
  convlet_opencl_operator* op = nullptr;
  check_backend((adds ? convlet_opencl_create_add : convlet_opencl_create_multiply)(
      device().context, &desc, &op));
  const std::string options = std::string(dtype.is_quantized() ? "-DT=char" : "-DT=float") +
                              " -DADDS=" + (adds ? "1" : "0") +
                              " -DBROADCASTS=" + (b.rank < a.rank ? "1" : "0");
  compare(state, op, dtype, {a, b}, [&](const std::vector<Memory>& inputs, cl_mem output) {
    return device().baseline(kBinaryBaselineSource, options, {element_count(a)}, inputs[0].get(),
                             inputs[1].get(), output, static_cast<cl_uint>(element_count(b)));
  });
}

void add_profiled(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  constexpr int kTurns = 10;
  register_benchmark(name, body)->UseManualTime()->Iterations(kTurns);
}

void add_all() {
  std::vector<Layer> layers = read_layers();
  // Large enough to be bound by a GPU's memory.
  for (const size_t stride : {1, 2}) {
    layers.push_back({"frame", "depthwise", 1, 1024, 32, 32, 3, stride, 32});
  }
  for (const Layer& layer : layers) {
    add_profiled("convolution/" + layer.name(),
                 [=](benchmark::State& state) { time_convolution(state, layer); });
  }
  for (const bool adds : {true, false}) {
    for (const Dtype& dtype : {kQs8, kF32}) {
      for (const size_t channels : {32, 3}) {
        const convlet_shape frame{2, {1 << 20, channels}};
        const std::string name = std::string(adds ? "add/" : "multiply/") + dtype.name + "/" +
                                 std::to_string(frame.dims[0]) + "x" + std::to_string(channels);
        add_profiled(name + "/same", [=](benchmark::State& state) {
          time_binary(state, adds, dtype, frame, frame);
        });
        add_profiled(name + "/channel", [=](benchmark::State& state) {
          time_binary(state, adds, dtype, frame, {1, {channels}});
        });
      }
    }
  }
}

}  // namespace
}  // namespace convlet::bench

// NOLINTNEXTLINE(bugprone-exception-escape): a bad layers.txt ends the program with its message.
int main(int argc, char** argv) {
  convlet::bench::add_all();
  return convlet::bench::run_benchmarks(argc, argv);
}
