// The choice of instruction set.
#include <algorithm>
#include <cstdlib>
#include <string>

#include "interface/sample_layers.h"

namespace convlet::test {
namespace {

convlet_status context_status(const convlet_context_desc& desc) {
  convlet_context* context = nullptr;
  const convlet_status status = convlet_create_context(&desc, &context);
  EXPECT_EQ(context != nullptr, status == CONVLET_OK);
  convlet_destroy_context(context);
  return status;
}

convlet_status cap_status(const char* max_isa) {
  auto desc = defaults(convlet_init_context_desc);
  desc.max_isa = max_isa;
  return context_status(desc);
}

std::string selected_by(const char* max_isa) {
  return convlet_context_isa(make_context(max_isa).get());
}

std::string best_isa() { return selected_by(architecture_caps().back()); }

TEST(Isa, ACapSelectsItselfOrTheBestBelowIt) {
  std::string below = "scalar";
  for (const char* cap : architecture_caps()) {
    const std::string selected = selected_by(cap);
    EXPECT_TRUE(selected == plain_isa_name(cap) || selected == below) << cap << ": " << selected;
    below = selected;
  }
  EXPECT_EQ(selected_by("portable"), "portable");
}

#ifdef __x86_64__
// Without this, a library that overlooked an extension would only be tested less.
TEST(Isa, TheBestIsWhatTheCompilerDetects) {
  const char* expected = "portable";
  if (__builtin_cpu_supports("sse4.1")) expected = "sse41";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) expected = "avx2";
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) expected = "avx512";
  EXPECT_EQ(best_isa(), expected);
}
#endif

TEST(Isa, CapsOfAnotherArchitectureAreUnsupported) {
  std::vector<std::string> ours;
  for (const char* cap : architecture_caps()) ours.push_back(plain_isa_name(cap));
  const bool is_arm = std::count(ours.begin(), ours.end(), "neon") != 0;
  const std::vector<const char*> arm{"neon-nofma", "neon", "neondot", "neoni8mm", "sve", "sve2"};
  const std::vector<const char*> x86{"sse41", "avx2-novnni", "avx2", "avx512-novnni", "avx512"};
  for (const char* cap : is_arm ? x86 : arm) EXPECT_TRUE(unsupported(cap_status(cap), cap));
}

TEST(Isa, UnknownCapsAreInvalid) {
  for (const char* cap : {"avx", "AVX2", "avx2 ", "scalar-novnni"}) {
    EXPECT_TRUE(invalid(cap_status(cap), cap));
  }
  EXPECT_TRUE(invalid(cap_status(std::string(10000, 'x').c_str()), "max_isa"));
}

TEST(Isa, TheEnvironmentCapsTheDefaultOnly) {
  const std::string best = best_isa();
  unsetenv("CONVLET_MAX_ISA");
  EXPECT_EQ(convlet_context_isa(nullptr), best);
  setenv("CONVLET_MAX_ISA", "scalar", 1);
  EXPECT_EQ(selected_by(nullptr), "scalar");
  EXPECT_EQ(selected_by("portable"), "portable");
  setenv("CONVLET_MAX_ISA", "fastest", 1);
  EXPECT_TRUE(invalid(cap_status(nullptr), "CONVLET_MAX_ISA"));
  unsetenv("CONVLET_MAX_ISA");
  EXPECT_EQ(selected_by(nullptr), best);
}

TEST(Isa, TheKernelComesFromTheContext) {
  for (const char* cap : {"scalar", "portable"}) {
    const std::string name =
        convlet_kernel_name(small_sample().prepare(make_context(cap).get()).get());
    EXPECT_TRUE(name.starts_with("f32/") && name.ends_with(std::string("/") + cap)) << name;
  }
}

TEST(Context, NeedsBothAllocatorFunctionsOrNeither) {
  auto desc = defaults(convlet_init_context_desc);
  desc.allocator = {[](void*, size_t, size_t) -> void* { return nullptr; }, nullptr, nullptr};
  EXPECT_TRUE(invalid(context_status(desc), "allocator"));
  desc.allocator = {nullptr, [](void*, void*) {}, nullptr};
  EXPECT_TRUE(invalid(context_status(desc), "allocator"));
}

}  // namespace
}  // namespace convlet::test
