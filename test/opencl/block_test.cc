// One of MobileNetV2's inverted residual blocks, on the device from end to end.
#include <cmath>
#include <set>

#include "opencl/device.h"
#include "opencl/driver.h"

namespace convlet::test::opencl {
namespace {

const Dims kDims = {1, 56, 56, 24};
constexpr size_t kExpanded = 144;

Tensor on_cpu(const test::Operator& op, const convlet_type& type, const Inputs& inputs) {
  Tensor output(type, test::output_dims(op));
  require(run(op, inputs, {&output}));
  return output;
}

// A layer that follows `input`, with an output scale that spreads its results over their range.
Layer layer_after(const Tensor& input, size_t channels, size_t kernel, bool relu6,
                  convlet_rounding rounding, Random& random) {
  Layer layer(input.dims(), channels, kernel, kernel == 3 ? channels : 1);
  convlet_convolution_desc& d = layer.fields;
  d.input = input.type();
  d.weight_type = plain(CONVLET_QS8);
  d.output = {CONVLET_QS8, 0.03F, relu6 ? -128 : 5};
  d.padding = CONVLET_PADDING_SAME;
  d.rounding = rounding;
  if (relu6) {
    d.output_min = 0;
    d.output_max = 6;
  }
  layer.set_weights(random.values(CONVLET_QS8, layer.weight_count()));
  layer.set_bias(random.values(CONVLET_S32, channels, -5000, 5000));
  while (layer.weight_scales.size() < channels) {
    const double gain = random.real(0.005, 0.02) / std::sqrt(static_cast<double>(layer.taps()));
    layer.weight_scales.push_back(static_cast<float>(gain));
  }
  return layer;
}

void check_block(convlet_rounding rounding) {
  const Device device(4);
  Random random(1);
  const convlet_type type = {CONVLET_QS8, 0.03F, -7};
  const Tensor input(type, kDims, random.values(type.dtype, element_count(kDims)));

  const Layer expand = layer_after(input, kExpanded, 1, true, rounding, random);
  const Tensor expanded = on_cpu(expand.prepare(), expand.fields.output, {&input});
  const Layer filter = layer_after(expanded, kExpanded, 3, true, rounding, random);
  const Tensor filtered = on_cpu(filter.prepare(), filter.fields.output, {&expanded});
  const Layer project = layer_after(filtered, kDims[3], 1, false, rounding, random);
  const Tensor projected = on_cpu(project.prepare(), project.fields.output, {&filtered});
  BinaryCase add(kAdd, type);
  add.desc.b = projected.type();
  add.desc.output.scale = 0.05F;
  add.desc.rounding = rounding;
  const Bytes expected =
      on_cpu(add.make(nullptr, kDims, kDims), add.desc.output, {&input, &projected}).bytes();
  const Bytes branch = projected.bytes();
  ASSERT_GT(std::set(branch.begin(), branch.end()).size(), 200U);

  const Operator ops[] = {device.prepare(expand), device.prepare(filter), device.prepare(project),
                          device.prepare(add, kDims, kDims)};
  // The tensors between the operators share a buffer that the host can neither read nor write.
  const Held<cl_mem> ends = device.upload(input.bytes());
  const Held<cl_mem> arena = device.upload(Bytes(2 * expanded.size()), CL_MEM_HOST_NO_ACCESS);
  const convlet_opencl_tensor outer = {ends.get(), 0, nullptr};
  const convlet_opencl_tensor first = {arena.get(), 0, nullptr};
  const convlet_opencl_tensor second = {arena.get(), expanded.size(), nullptr};
  buffers_created = kernels_enqueued = programs_built = 0;
  ASSERT_TRUE(succeeds(device.enqueue(ops[0], {outer}, first)));
  ASSERT_TRUE(succeeds(device.enqueue(ops[1], {first}, second)));
  ASSERT_TRUE(succeeds(device.enqueue(ops[2], {second}, first)));
  ASSERT_TRUE(succeeds(device.enqueue(ops[3], {outer, first}, outer)));
  EXPECT_EQ(kernels_enqueued, 4);
  EXPECT_EQ(buffers_created + programs_built, 0);
  EXPECT_TRUE(device.download(ends.get()) == expected);
}

TEST(Block, GivesTheCpusBytesInBothRoundings) {
  check_block(CONVLET_ROUNDING_FLOAT);
  check_block(CONVLET_ROUNDING_FIXED_POINT);
}

}  // namespace
}  // namespace convlet::test::opencl
