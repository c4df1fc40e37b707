// Preloaded, this makes the CPU look like one with AVX2 but without AVX-512, VNNI or AMX, for the
// libraries that have no such switch. It asks Linux to trap CPUID in this process, and answers in
// the signal handler. Libraries ask once, at start-up, so no timed call is slowed.
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

struct Registers {
  unsigned eax, ebx, ecx, edx;
  bool operator==(const Registers&) const = default;
};

constexpr unsigned kFeatureLeaf = 7;
constexpr unsigned char kCpuidOpcode[] = {0x0f, 0xa2};

std::atomic<int> feature_queries{0};
bool trapping = false;

Registers cpuid(unsigned leaf, unsigned subleaf) {
  Registers r{};
  __cpuid_count(leaf, subleaf, r.eax, r.ebx, r.ecx, r.edx);
  return r;
}

template <int... kBits>
constexpr unsigned kAllBut = ~((1U << kBits) | ...);

Registers without_newer_features(unsigned subleaf, Registers r) {
  if (subleaf == 0) {
    r.ebx &= kAllBut<16, 17, 21, 26, 27, 28, 30, 31>;  // AVX-512 F, DQ, IFMA, PF, ER, CD, BW, VL
    r.ecx &= kAllBut<1, 6, 8, 11, 12, 14>;             // VBMI, VBMI2, GFNI, VNNI, BITALG, POPCNT
    r.edx &= kAllBut<2, 3, 8, 22, 23, 24, 25>;         // the rest of AVX-512, and AMX
  } else if (subleaf == 1) {
    r.eax &= kAllBut<4, 5, 21, 23>;         // AVX-VNNI, AVX-512 BF16, AMX-FP16, AVX-IFMA
    r.edx &= kAllBut<4, 5, 8, 10, 19, 21>;  // later VNNIs, NE-CONVERT, AMX-COMPLEX, AVX10, APX
  }
  return r;
}

bool allow_cpuid(bool allow) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allow ? 1 : 0) == 0; }

void answer_cpuid(int /*signal*/, siginfo_t* info, void* context) {
  greg_t* saved = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* instruction = reinterpret_cast<const void*>(saved[REG_RIP]);
  if (info->si_code != SI_KERNEL || memcmp(instruction, kCpuidOpcode, sizeof kCpuidOpcode) != 0) {
    signal(SIGSEGV, SIG_DFL);  // A real fault, which recurs on return.
    return;
  }
  const auto leaf = static_cast<unsigned>(saved[REG_RAX]);
  const auto subleaf = static_cast<unsigned>(saved[REG_RCX]);
  allow_cpuid(true);
  Registers r = cpuid(leaf, subleaf);
  allow_cpuid(false);
  if (leaf == kFeatureLeaf) {
    r = without_newer_features(subleaf, r);
    ++feature_queries;
  }
  saved[REG_RAX] = r.eax;
  saved[REG_RBX] = r.ebx;
  saved[REG_RCX] = r.ecx;
  saved[REG_RDX] = r.edx;
  saved[REG_RIP] += sizeof kCpuidOpcode;
}

bool shows_newer_features() {
  const auto shows = [](unsigned subleaf) {
    const Registers r = cpuid(kFeatureLeaf, subleaf);
    return without_newer_features(subleaf, r) != r;
  };
  return shows(0) || shows(1);
}

[[gnu::constructor]] void hold_to_avx2() {
  if (!shows_newer_features()) return;
  struct sigaction action {};
  action.sa_sigaction = answer_cpuid;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  trapping = allow_cpuid(false) && !shows_newer_features();
  if (!trapping) {
    fputs("Cannot hold the peers to AVX2: this CPU or kernel has no CPUID faulting.\n", stderr);
    _exit(EXIT_FAILURE);
  }
}

}  // namespace

// How often this process has been told the reduced features, or -1 if the CPU has none to hide.
extern "C" int held_feature_queries() { return trapping ? feature_queries.load() : -1; }
