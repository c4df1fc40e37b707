// Results must not depend on the calling thread's rounding, flushing or trapping.
#pragma once

#include <cfenv>
#include <cstdint>

namespace convlet {

// Both round to nearest and trap nothing.
enum class FloatMode { kIeee, kFlushDenormals };

#if defined(__SSE__) || defined(__aarch64__) || defined(__ARM_FP)

class FloatModeScope {
 public:
  explicit FloatModeScope(FloatMode mode) : saved_(read()) {
    const Word wanted = kIeee | (mode == FloatMode::kFlushDenormals ? kFlush : 0);
    changed_ = (saved_ & kModeBits) != wanted;  // a write stalls the pipeline
    if (changed_) write((saved_ & ~kModeBits) | wanted);
  }
  ~FloatModeScope() {
    if (changed_) write(saved_);
  }
  FloatModeScope(const FloatModeScope&) = delete;
  FloatModeScope& operator=(const FloatModeScope&) = delete;

 private:
#if defined(__SSE__)
  using Word = uint32_t;
  static constexpr Word kModeBits = 0xFFC0, kIeee = 0x1F80, kFlush = 0x8040;
  static Word read() { return __builtin_ia32_stmxcsr(); }
  static void write(Word word) { __asm__ volatile("ldmxcsr %0" : : "m"(word) : "memory"); }
#else
  using Word = uintptr_t;
  static constexpr Word kModeBits = 0x07C89F00, kIeee = 0, kFlush = 1 << 24;
#if defined(__aarch64__)
#define CONVLET_READ_MODE "mrs %0, fpcr"
#define CONVLET_WRITE_MODE "msr fpcr, %0"
#else
#define CONVLET_READ_MODE "vmrs %0, fpscr"
#define CONVLET_WRITE_MODE "vmsr fpscr, %0"
#endif
  static Word read() {
    Word word = 0;
    __asm__ volatile(CONVLET_READ_MODE : "=r"(word));
    return word;
  }
  static void write(Word word) { __asm__ volatile(CONVLET_WRITE_MODE : : "r"(word) : "memory"); }
#endif

  Word saved_;
  bool changed_;
};

#else  // Standard C++ has no way to flush.

class FloatModeScope {
 public:
  explicit FloatModeScope(FloatMode /*mode*/) {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~FloatModeScope() { std::fesetenv(&saved_); }
  FloatModeScope(const FloatModeScope&) = delete;
  FloatModeScope& operator=(const FloatModeScope&) = delete;

 private:
  std::fenv_t saved_;
};

#endif

}  // namespace convlet
