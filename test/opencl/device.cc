#include "opencl/device.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>

namespace convlet::test::opencl {
namespace {

void require_success(convlet_status status) {
  if (status != CONVLET_OK) throw std::runtime_error(convlet_opencl_last_error());
}

Held<cl_mem> make_buffer(cl_context context, cl_mem_flags flags, size_t bytes, const void* data) {
  cl_int code = CL_SUCCESS;
  Held<cl_mem> buffer(clCreateBuffer(context, flags, bytes, const_cast<void*>(data), &code));
  require_cl(code);
  return buffer;
}

}  // namespace

AssertionResult succeeds(convlet_status status) { return fails(status, CONVLET_OK, ""); }

AssertionResult fails(convlet_status status, convlet_status expected, std::string_view cause) {
  const std::string message = status == CONVLET_OK ? "" : convlet_opencl_last_error();
  return AssertionResult(status == expected && message.find(cause) != std::string::npos)
         << "status " << status << ' ' << message;
}

void require_cl(cl_int code) {
  if (code != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(code));
}

convlet_status setup(const Operator& op, const std::vector<Dims>& inputs) {
  std::vector<convlet_shape> shapes(inputs.size());
  std::ranges::transform(inputs, shapes.begin(), to_shape);
  return convlet_opencl_setup(op.get(), shapes.data(), shapes.size());
}

Dims output_dims(const Operator& op) {
  convlet_shape shape;
  require_success(convlet_opencl_output_shape(op.get(), 0, &shape));
  return {shape.dims, shape.dims + shape.rank};
}

Device::Device(size_t lanes) {
  auto desc = defaults(convlet_opencl_init_context_desc);
  desc.lanes = lanes;
  convlet_opencl_context* created = nullptr;
  require_success(convlet_opencl_create_context(&desc, &created));
  context_.reset(created);
  queue_ = make_queue();
}

Held<cl_command_queue> Device::make_queue() const {
  cl_int code = CL_SUCCESS;
  Held<cl_command_queue> made(
      clCreateCommandQueue(handle(), convlet_opencl_cl_device(context()), 0, &code));
  require_cl(code);
  return made;
}

Operator Device::prepare(const Layer& layer) const {
  const convlet_convolution_desc desc = layer.desc();
  convlet_opencl_operator* created = nullptr;
  require_success(convlet_opencl_create_convolution(context(), &desc, &created));
  Operator op(created);
  require_success(setup(op, {layer.input_dims}));
  return op;
}

Operator Device::prepare(const BinaryCase& binary, const Dims& a, const Dims& b) const {
  const auto create =
      binary.operation == kAdd ? convlet_opencl_create_add : convlet_opencl_create_multiply;
  convlet_opencl_operator* created = nullptr;
  require_success(create(context(), &binary.desc, &created));
  Operator op(created);
  require_success(setup(op, {a, b}));
  return op;
}

Held<cl_mem> Device::upload(Bytes bytes, cl_mem_flags flags) const {
  return make_buffer(handle(), flags | CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
}

Bytes Device::download(cl_mem buffer) const {
  size_t size = 0;
  require_cl(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr));
  Bytes bytes(size);
  require_cl(
      clEnqueueReadBuffer(queue(), buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr));
  return bytes;
}

convlet_status Device::enqueue(const Operator& op, const Tensors& inputs,
                               const convlet_opencl_tensor& output) const {
  return convlet_opencl_run(op.get(), queue(), inputs.data(), inputs.size(), &output, 1, 0, nullptr,
                            nullptr);
}

AssertionResult Device::gives(const Operator& op, const Inputs& inputs, Tensor& output,
                              const Values& expected) const {
  if (output_dims(op) != output.dims()) {
    return testing::AssertionFailure() << "the output is " << describe(output_dims(op));
  }
  std::map<const Tensor*, Held<cl_mem>> buffers;
  const auto wrap = [&](const Tensor* tensor) {
    const convlet_input host = tensor->input();
    Held<cl_mem>& buffer = buffers[tensor];
    if (!buffer && host.bytes != 0) {
      buffer = make_buffer(handle(), CL_MEM_USE_HOST_PTR, host.bytes, host.data);
    }
    return convlet_opencl_tensor{buffer.get(), 0, host.strides};
  };
  Tensors sources(inputs.size());
  std::ranges::transform(inputs, sources.begin(), wrap);
  const convlet_opencl_tensor target = wrap(&output);
  AssertionResult result = succeeds(enqueue(op, sources, target));
  if (!result) return result;

  // Mapping brings a GPU's result into the tensor.
  cl_int code = CL_SUCCESS;
  void* mapped = clEnqueueMapBuffer(queue(), target.data, CL_TRUE, CL_MAP_READ, 0,
                                    output.input().bytes, 0, nullptr, nullptr, &code);
  require_cl(code);
  result = holds(output, expected);
  require_cl(clEnqueueUnmapMemObject(queue(), target.data, mapped, 0, nullptr, nullptr));
  require_cl(clFinish(queue()));
  return result << " in " << convlet_opencl_kernel_name(op.get());
}

}  // namespace convlet::test::opencl
