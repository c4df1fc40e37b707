// This program's cpuinfo knows no cache, as under some hypervisors.
#include <cpuinfo.h>

#include "interface/sample_layers.h"

namespace {
bool was_asked = false;
}

const cpuinfo_processor* cpuinfo_get_processor(uint32_t /*index*/) {
  static constexpr cpuinfo_processor kWithoutCaches{};
  was_asked = true;
  return &kWithoutCaches;
}

namespace convlet::test {
namespace {

TEST(HiddenCaches, LeaveTheResultsRight) {
  Random random(1);
  for (const Layer& layer : varied_samples()) EXPECT_TRUE(matches_reference(layer, random));
  EXPECT_TRUE(was_asked);
}

}  // namespace
}  // namespace convlet::test
