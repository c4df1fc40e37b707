// Seeded random layers of every type.
#include <string>
#include <tuple>

#include "convolution/families.h"
#include "support/convolution_checks.h"

namespace convlet::test {
namespace {

// The parameters are an index into kSweeps and the types.
class RandomLayers : public testing::TestWithParam<std::tuple<size_t, Arithmetic>> {};

TEST_P(RandomLayers, MatchTheReference) {
  const auto [index, arithmetic] = GetParam();
  const Sweep& sweep = kSweeps[index];
  for (size_t i = 0; i < case_count(sweep.cases); ++i) {
    Random random((index * 10 + static_cast<size_t>(arithmetic)) * 1000000 + i);
    Layer layer = random_layer(random, sweep.family, arithmetic);
    layer.fields.algorithm = random.pick({CONVLET_ALGORITHM_AUTO, CONVLET_ALGORITHM_DIRECT});
    ASSERT_TRUE(matches_reference(layer, random)) << "case " << i;
  }
}

std::string name_of(const testing::TestParamInfo<RandomLayers::ParamType>& info) {
  const auto [index, arithmetic] = info.param;
  return std::string(kSweeps[index].family.name) + '_' + arithmetic_name(arithmetic);
}

INSTANTIATE_TEST_SUITE_P(, RandomLayers,
                         testing::Combine(testing::Range<size_t>(0, std::size(kSweeps)),
                                          testing::ValuesIn(kArithmetics)),
                         name_of);

}  // namespace
}  // namespace convlet::test
