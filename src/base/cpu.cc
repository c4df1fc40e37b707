#include "base/cpu.h"

#include <cpuinfo.h>

#include <algorithm>
#include <bit>
#include <string_view>

#include "base/error.h"

#if CPUINFO_ARCH_X86 || CPUINFO_ARCH_X86_64
#include <cpuid.h>
#elif CPUINFO_ARCH_ARM64 && defined(__linux__)
#include <sys/auxv.h>
#elif CPUINFO_ARCH_ARM64 && defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace convlet {
namespace {

using enum Target;

template <class... Targets>
constexpr uint32_t bits(Targets... targets) {
  return (0U | ... | (1U << static_cast<int>(targets)));
}

constexpr uint32_t kGeneric = bits(scalar, portable);
constexpr uint32_t kX86 = bits(sse41, avx2, avx2vnni, avx512, avx512vnni, avx512vbmi);
constexpr uint32_t kArm = bits(neon, neonfma, neondot, neonf16, neoni8mm, sve, sve2);
constexpr uint32_t kThisArchitecture = kGeneric |
                                       (CPUINFO_ARCH_X86 || CPUINFO_ARCH_X86_64 ? kX86 : 0) |
                                       (CPUINFO_ARCH_ARM || CPUINFO_ARCH_ARM64 ? kArm : 0);

struct Cap {
  std::string_view name;
  Target highest;
  uint32_t left_out = 0;
};

// isa_name() takes the first entry that reaches a target, so the plain names lead.
constexpr Cap kCaps[] = {
    {"scalar", scalar},   {"portable", portable}, {"sse41", sse41},
    {"avx2", avx2vnni},   {"avx512", avx512vbmi}, {"neon", neonfma},
    {"neondot", neonf16}, {"neoni8mm", neoni8mm}, {"sve", sve},
    {"sve2", sve2},       {"avx2-novnni", avx2},  {"avx512-novnni", avx512, bits(avx2vnni)},
    {"neon-nofma", neon},
};

uint32_t targets_within(std::string_view name, const char* field) {
  const Cap* cap = std::ranges::find(kCaps, name, &Cap::name);
  CONVLET_REQUIRE(cap != std::end(kCaps),
                  "%s is \"%.40s\"; expected scalar, portable, sse41, avx2, avx512, neon, neondot, "
                  "neoni8mm, sve or sve2",
                  field, name.data());
  if ((bits(cap->highest) & kThisArchitecture) == 0) {
    fail(CONVLET_UNSUPPORTED, "%s is \"%s\", which belongs to another architecture", field,
         name.data());
  }
  return (2 * bits(cap->highest) - 1) & ~cap->left_out;
}

// The next two are missing from the cpuinfo that distributions ship.
bool has_avx_vnni() {
#if CPUINFO_ARCH_X86 || CPUINFO_ARCH_X86_64
  unsigned eax = 0;
  unsigned unused = 0;
  return __get_cpuid_count(7, 1, &eax, &unused, &unused, &unused) != 0 && (eax >> 4 & 1) != 0;
#else
  return false;
#endif
}

bool has_i8mm() {
#if CPUINFO_ARCH_ARM64 && defined(__linux__)
  return (getauxval(AT_HWCAP2) >> 13 & 1) != 0;
#elif CPUINFO_ARCH_ARM64 && defined(__APPLE__)
  int present = 0;
  size_t bytes = sizeof present;
  return sysctlbyname("hw.optional.arm.FEAT_I8MM", &present, &bytes, nullptr, 0) == 0 && present;
#else
  return false;
#endif
}

uint32_t supported_targets() {
  const auto bit_if = [](bool supported, Target target) { return supported ? bits(target) : 0; };
  const bool has_avx2 = cpuinfo_has_x86_avx2() && cpuinfo_has_x86_fma3() && cpuinfo_has_x86_f16c();
  const bool has_avx512 = has_avx2 && cpuinfo_has_x86_avx512f() && cpuinfo_has_x86_avx512bw() &&
                          cpuinfo_has_x86_avx512dq() && cpuinfo_has_x86_avx512vl();
  const bool has_avx512_vnni = has_avx512 && cpuinfo_has_x86_avx512vnni();
  const bool has_dot = cpuinfo_has_arm_neon_dot();
  return bit_if(cpuinfo_has_x86_sse4_1(), sse41) | bit_if(has_avx2, avx2) |
         bit_if(has_avx2 && has_avx_vnni(), avx2vnni) | bit_if(has_avx512, avx512) |
         bit_if(has_avx512_vnni, avx512vnni) |
         bit_if(has_avx512_vnni && cpuinfo_has_x86_avx512vbmi(), avx512vbmi) |
         bit_if(cpuinfo_has_arm_neon(), neon) | bit_if(cpuinfo_has_arm_neon_fma(), neonfma) |
         bit_if(has_dot, neondot) | bit_if(has_dot && cpuinfo_has_arm_neon_fp16_arith(), neonf16) |
         bit_if(has_dot && has_i8mm(), neoni8mm) | bit_if(cpuinfo_has_arm_sve(), sve) |
         bit_if(cpuinfo_has_arm_sve2(), sve2);
}

Cpu probe() {
  Cpu cpu{.targets = kGeneric | (CPUINFO_ARCH_ARM64 ? bits(neon) : 0),
          .l1_bytes = 32 << 10,
          .l2_bytes = 256 << 10,
          .last_level_bytes = 2 << 20};
  if (cpuinfo_initialize()) {
    cpu.targets |= supported_targets();
#ifdef CONVLET_EMULATE_AVX512
    if (cpu.allows(avx2)) cpu.targets |= bits(avx512, avx512vnni, avx512vbmi);
#endif
    // The limits keep blocks sensible when a hypervisor reports nonsense.
    const auto share = [](const cpuinfo_cache* cache, size_t least, size_t most) {
      return std::clamp<size_t>(cache->size / std::max(cache->processor_count, 1U), least, most);
    };
    const auto& caches = cpuinfo_get_processor(0)->cache;
    if (caches.l1d != nullptr) cpu.l1_bytes = share(caches.l1d, 16 << 10, 128 << 10);
    if (caches.l2 != nullptr) cpu.l2_bytes = share(caches.l2, 128 << 10, 2 << 20);
    if (const cpuinfo_cache* last = caches.l3 != nullptr ? caches.l3 : caches.l2) {
      cpu.last_level_bytes = std::max<size_t>(last->size, cpu.l2_bytes);
    }
  }
  cpu.targets &= bits(CONVLET_ALL_TARGETS);
  return cpu;
}

}  // namespace

const char* isa_name(Target target) {
  return std::ranges::find_if(kCaps, [&](const Cap& cap) { return cap.highest >= target; })
      ->name.data();
}

Cpu Cpu::detect(const char* max_isa, const char* field) {
  static const Cpu kThisCpu = probe();
  Cpu cpu = kThisCpu;
  if (max_isa != nullptr) cpu.targets &= targets_within(max_isa, field);
  return cpu;
}

Target Cpu::best() const { return static_cast<Target>(std::bit_width(targets) - 1); }

}  // namespace convlet
