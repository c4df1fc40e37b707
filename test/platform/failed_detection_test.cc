// This program's cpuinfo fails, as the real one does without /proc.
#include <cstdlib>

#include "interface/sample_layers.h"

extern "C" bool cpuinfo_initialize() { return false; }

namespace convlet::test {
namespace {

// No ISA above the baseline can be demanded here.
const int kForgetDemand = unsetenv("CONVLET_TEST_ISAS");

TEST(FailedDetection, RunsTheBaseline) {
#ifdef __aarch64__
  EXPECT_STREQ(convlet_context_isa(nullptr), "neon");
#else
  EXPECT_STREQ(convlet_context_isa(nullptr), "portable");
#endif
  Random random(1);
  EXPECT_TRUE(matches_reference(small_sample(), random));
}

}  // namespace
}  // namespace convlet::test
