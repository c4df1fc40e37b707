#include <cfloat>
#include <cmath>

#include "opencl/device.h"

namespace convlet::test::opencl {
namespace {

AssertionResult matches(const Device& device, const BinaryCase& binary, const Tensor& a,
                        const Tensor& b, Tensor& output) {
  const Values expected = binary.expected(a, b);
  return device.gives(device.prepare(binary, a.dims(), b.dims()), {&a, &b}, output, expected)
         << "\nfor " << describe(a.dims()) << " and " << describe(b.dims()) << ", "
         << binary.describe();
}

AssertionResult matches_when_aligned(const Device& device, const BinaryCase& binary,
                                     Random& random) {
  const Dims dims = {random.size(1, 300)};
  const auto filled = [&](const convlet_type& type) {
    return Tensor(type, dims, random.values(type.dtype, dims[0]), {.edge = Edge::kStart});
  };
  const Tensor a = filled(binary.desc.a);
  Tensor output(binary.desc.output, dims, Layout{.edge = Edge::kStart});
  return matches(device, binary, a, filled(binary.desc.b), output);
}

// Each value of `values` with each other one.
AssertionResult matches_on_all_pairs(const Device& device, const BinaryCase& binary,
                                     const Values& values) {
  const Tensor column(binary.desc.a, {values.size(), 1}, values);
  const Tensor row(binary.desc.b, {values.size()}, values);
  Tensor output(binary.desc.output, {values.size(), values.size()});
  return matches(device, binary, column, row, output);
}

// A GPU's width. A vector then has 16 bytes, so the dtypes cover 4, 8 and 16 lanes between them.
constexpr size_t kLanes = 4;

class Binary : public testing::TestWithParam<BinaryOperation> {
 protected:
  Device device_{kLanes};
};

TEST_P(Binary, RandomShapesStridesAndOptions) {
  Random random(1);
  for (const convlet_dtype dtype : kDtypes) {
    for (size_t i = 0; dtype != CONVLET_F16 && i < case_count(150); ++i) {
      BinaryCase binary = BinaryCase::random(random, GetParam(), dtype);
      // Each mix of sizes is a kernel of its own, so add and multiply take half of them each.
      if ((dtype == CONVLET_U8 || dtype == CONVLET_S16) &&
          (binary.desc.a.dtype == binary.desc.b.dtype) != (GetParam() == kAdd)) {
        binary.desc.a = binary.desc.b = binary.desc.output;
      }
      const Dims dims = random_dims(random, random.pick<size_t>({300, 3000}));
      const Tensor a = random.tensor(binary.desc.a, shrunk(random, dims));
      const Tensor b = random.tensor(binary.desc.b, shrunk(random, dims));
      const Dims both = reference::broadcast_dims(a.dims(), b.dims());
      Tensor output(binary.desc.output, both, random.layout(both));
      ASSERT_TRUE(matches(device_, binary, a, b, output)) << "case " << i;
      if (i % 4 == 0) {
        ASSERT_TRUE(matches_when_aligned(device_, binary, random)) << "case " << i;
      }
    }
  }
}

TEST_P(Binary, InPlace) {
  Random random(2);
  for (size_t i = 0; i < case_count(60); ++i) {
    const convlet_dtype dtype = random.pick({CONVLET_F32, CONVLET_S8, CONVLET_QS16});
    const BinaryCase binary = BinaryCase::random(random, GetParam(), dtype);
    const Dims dims = random_dims(random, 3000);
    Tensor a = random.tensor(binary.desc.a, dims);
    const Tensor b = random.tensor(binary.desc.b, shrunk(random, dims));
    ASSERT_TRUE(matches(device_, binary, a, b, a)) << "case " << i;
  }
}

TEST_P(Binary, EveryPairOfBytesAtAnyRatioOfScales) {
  Values all;
  for (int x = -128; x < 128; ++x) all.push_back(x);
  for (const auto rounding : {CONVLET_ROUNDING_FLOAT, CONVLET_ROUNDING_FIXED_POINT}) {
    for (const float scale : {FLT_MIN, 8.1e-6F, 1.0F / 64, 0.5F, 0.37F, 3000.0F}) {
      BinaryCase binary(GetParam(), {CONVLET_QS8, 1, -3});
      binary.desc.a.scale = scale;
      binary.desc.rounding = rounding;
      ASSERT_TRUE(matches_on_all_pairs(device_, binary, all));
    }
  }
}

TEST_P(Binary, IntegersAtTheEndsOfTheirRange) {
  for (const convlet_dtype dtype : {CONVLET_U8, CONVLET_S8, CONVLET_S16, CONVLET_S32}) {
    const Values ends = {lowest(dtype), lowest(dtype) + 1, 0, 1, 3, highest(dtype)};
    for (const auto overflow : {CONVLET_SATURATE, CONVLET_WRAP}) {
      for (size_t shift = 0; shift <= (GetParam() == kAdd ? 0 : 63); ++shift) {
        BinaryCase binary(GetParam(), plain(dtype));
        binary.desc.overflow = overflow;
        binary.desc.shift = shift;
        ASSERT_TRUE(matches_on_all_pairs(device_, binary, ends));
      }
    }
  }
}

TEST_P(Binary, ClampsKeepNaN) {
  const Values odd = {NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 0, 1, -2};
  BinaryCase binary(GetParam(), plain(CONVLET_F32));
  EXPECT_TRUE(matches_on_all_pairs(device_, binary, odd));
  binary.desc.output_min = 0;
  binary.desc.output_max = 6;
  EXPECT_TRUE(matches_on_all_pairs(device_, binary, odd));
}

INSTANTIATE_TEST_SUITE_P(, Binary, testing::ValuesIn(kOperations),
                         [](const auto& info) { return info.param == kAdd ? "add" : "multiply"; });

}  // namespace
}  // namespace convlet::test::opencl
