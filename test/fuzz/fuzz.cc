#include "fuzz/fuzz.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace convlet::test {
namespace {

std::vector<void (*)(Random&)>& scenarios() {
  static std::vector<void (*)(Random&)> all;
  return all;
}

}  // namespace

Scenario::Scenario(void (*play)(Random&)) { scenarios().push_back(play); }

void verify(const AssertionResult& result) {
  if (result) return;
  std::fprintf(stderr, "%s\n", result.message());
  std::abort();
}

const convlet_context* any_context(Random& random) {
  return tested_isas()[random.size(0, tested_isas().size() - 1)].context.get();
}

void corrupt(Random& random, void* object, size_t bytes) {
  // As floats or the top of doubles, the last ones are NaN, infinity and -1.
  const auto word = random.pick<uint32_t>({0, 1, 2, 3, 4, 9, 255, 0x10000, 0x40000000, 0x7FFFFFFF,
                                           0x80000000, 0xFFFFFFFF, 0x7F800000, 0xBF800000});
  std::memcpy(static_cast<char*>(object) + 4 * random.size(0, bytes / 4 - 1), &word, 4);
}

}  // namespace convlet::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace convlet::test;
  Random random({data, size});
  scenarios()[random.size(0, scenarios().size() - 1)](random);
  return 0;
}
