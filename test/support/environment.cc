#include "support/environment.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace convlet::test {
namespace {

std::vector<Isa> reachable_isas() {
  std::vector<Isa> isas;
  for (const char* cap : architecture_caps()) {
    Context context = make_context(cap);
    if (convlet_context_isa(context.get()) == plain_isa_name(cap)) {
      isas.push_back({cap, std::move(context)});
    }
  }
  return isas;
}

std::vector<Isa> demanded_isas(const char* list) {
  std::vector<Isa> isas;
  std::istringstream caps(list);
  for (std::string cap; std::getline(caps, cap, ',');) {
    isas.push_back({cap, make_context(cap.c_str())});
    const char* selected = convlet_context_isa(isas.back().context.get());
    if (selected != plain_isa_name(cap)) {
      throw std::runtime_error("CONVLET_TEST_ISAS demands " + cap + ", which selects " + selected);
    }
  }
  return isas;
}

}  // namespace

std::span<const char* const> architecture_caps() {
  static constexpr std::array kCaps {
    "scalar", "portable",
#if defined(__x86_64__) || defined(__i386__)
        "sse41", "avx2-novnni", "avx2", "avx512-novnni", "avx512",
#elif defined(__aarch64__)
        "neon", "neondot", "neoni8mm", "sve", "sve2",
#elif defined(__arm__)
        "neon-nofma", "neon",
#endif
  };
  return kCaps;
}

std::string plain_isa_name(const std::string& cap) { return cap.substr(0, cap.find('-')); }

const std::vector<Isa>& tested_isas() {
  static const std::vector<Isa> kIsas = [] {
    const char* list = std::getenv("CONVLET_TEST_ISAS");
    return list != nullptr && *list != '\0' ? demanded_isas(list) : reachable_isas();
  }();
  return kIsas;
}

size_t case_count(size_t full) {
  const char* percent = std::getenv("CONVLET_TEST_PERCENT");
  return percent == nullptr ? full : std::max<size_t>(1, full * std::stoul(percent) / 100);
}

}  // namespace convlet::test
