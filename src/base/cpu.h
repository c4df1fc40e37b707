// What the processor can do, and which compiled kernels to use on it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "built_targets.h"

namespace convlet {

// A set of compiler flags that kernels are built with, worst first. cmake/kernels.cmake has the
// flags.
enum class Target : uint8_t {
  scalar,
  portable,
  sse41,
  avx2,
  avx2vnni,
  avx512,
  avx512vnni,
  avx512vbmi,  // with VNNI
  neon,
  neonfma,  // ARMv7 only: AArch64's `neon` always has FMA
  neondot,
  neonf16,
  neoni8mm,
  sve,
  sve2,
};

// The public name of the instruction set that a target belongs to.
const char* isa_name(Target target);

struct Cpu {
  // `max_isa` is a cap as in convlet_context_desc, or NULL; errors call it `field`.
  static Cpu detect(const char* max_isa, const char* field);

  bool allows(Target target) const { return (targets >> static_cast<int>(target) & 1) != 0; }
  Target best() const;
  // The same processor, without `target` and the better ones.
  Cpu below(Target target) const {
    Cpu cpu = *this;
    cpu.targets &= (1U << static_cast<int>(target)) - 1;
    return cpu;
  }

  uint32_t targets;  // one bit for each that is built, supported and within the cap
  // One thread's share of each data cache, and the whole of the last level.
  size_t l1_bytes;
  size_t l2_bytes;
  size_t last_level_bytes;
};

template <Target... kTargets>
struct TargetList {};

// A family of kernels is a struct of function pointers whose `Built` lists the targets that it is
// compiled for. Each of those objects defines this function for its own target.
template <class Family, Target kTarget>
const Family& kernels_of();

template <class Family>
const Family& best_kernels(const Cpu& cpu) {
  return [&]<Target... kTargets>(TargetList<kTargets...>)->const Family& {
    const Family& (*best)() = nullptr;
    ((best = best == nullptr || cpu.allows(kTargets) ? kernels_of<Family, kTargets> : best), ...);
    return best();
  }
  (typename Family::Built{});
}

}  // namespace convlet
