// No call depends on a thread's floating-point mode or leaves it changed.
#include <cstdint>

#include "interface/sample_layers.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace convlet::test {
namespace {

// The register that holds the mode, without its sticky exception flags.
#if defined(__SSE__)
constexpr uintptr_t kModeBits = 0xFFC0;
constexpr uintptr_t kToggles[] = {0x2000, 0x4000, 0x6000,  // round down, up and to zero
                                  0x8040,                  // flush denormals
                                  0x1F80};                 // trap on every exception
uintptr_t read_mode() { return _mm_getcsr() & kModeBits; }
void write_mode(uintptr_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#else
constexpr uintptr_t kModeBits = 0x07C81F00;
constexpr uintptr_t kToggles[] = {1 << 22, 2 << 22, 3 << 22,  // round up, down and to zero
                                  1 << 24,                    // flush denormals
                                  3 << 25};                   // default NaN, alternative f16
#ifdef __aarch64__
#define READ_MODE "mrs %0, fpcr"
#define WRITE_MODE "msr fpcr, %0"
#else
#define READ_MODE "vmrs %0, fpscr"
#define WRITE_MODE "vmsr fpscr, %0"
#endif
uintptr_t read_mode() {
  uintptr_t mode = 0;
  asm volatile(READ_MODE : "=r"(mode));
  return mode & kModeBits;
}
void write_mode(uintptr_t mode) { asm volatile(WRITE_MODE : : "r"(mode)); }
#endif

class ScopedMode {
 public:
  explicit ScopedMode(uintptr_t mode) {
    write_mode(mode);
    mode_ = read_mode();
  }
  ~ScopedMode() {
    const uintptr_t left = read_mode();
    write_mode(saved_);
    EXPECT_EQ(left, mode_) << "the mode changed";
  }

 private:
  uintptr_t saved_ = read_mode();
  uintptr_t mode_;
};

// Stands for worker threads whose mode, in `pool`, is not the caller's.
void run_in_mode(void* pool, void (*task)(void*, size_t), void* arg, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    const ScopedMode mode(*static_cast<const uintptr_t*>(pool));
    task(arg, index);
  }
}

// Scales whose product is denormal show flushing in create, and f16 denormals in run.
std::vector<Layer> sensitive_layers() {
  Layer tiny_scales = sample(Layer({1, 4, 4, 8}, 8), Arithmetic::kQuantized);
  tiny_scales.weight_scales.clear();
  convlet_convolution_desc& d = tiny_scales.fields;
  d.input.scale = d.weight_type.scale = 1e-20f;
  d.output.scale = 2e-38f;
  Layer tiny_halves = sample(Layer({1, 4, 4, 8}, 8), Arithmetic::kF16);
  tiny_halves.set_weights(Random(1).values(CONVLET_F16, 64, -1e-5, 1e-5));
  tiny_halves.bias.clear();
  return {tiny_scales, tiny_halves, sample(Layer({1, 4, 4, 8}, 8, 3), Arithmetic::kQuantized)};
}

void expect_the_same_in_every_mode(const Layer& layer, const convlet_context* context) {
  const Job job(layer, context);
  const Bytes expected = job.result();
  for (const uintptr_t toggle : kToggles) {
    uintptr_t odd_mode = read_mode() ^ toggle;
    const convlet_executor workers{run_in_mode, &odd_mode, 2};
    Bytes on_caller;
    {
      const ScopedMode mode(odd_mode);
      on_caller = job.result_of(layer.prepare(context));
    }
    EXPECT_TRUE(on_caller == expected) << toggle << ' ' << describe(layer);
    EXPECT_TRUE(job.result_of(job.op, &workers) == expected) << toggle << ' ' << describe(layer);
  }
}

TEST(FloatMode, DoesNotMatterOnAnyIsa) {
  for (const Layer& layer : sensitive_layers()) {
    for (const Isa& isa : tested_isas()) expect_the_same_in_every_mode(layer, isa.context.get());
  }
}

TEST(FloatMode, DoesNotMatterToAnyAlgorithm) {
  for (const Layer& layer : varied_samples()) expect_the_same_in_every_mode(layer, nullptr);
}

TEST(FloatMode, SurvivesARefusal) {
  Layer layer = small_sample();
  layer.fields.input.scale = 0.1f;
  for (const uintptr_t toggle : kToggles) {
    Operator op;
    const ScopedMode mode(read_mode() ^ toggle);
    EXPECT_TRUE(layer.try_create(nullptr, op) == CONVLET_INVALID_ARGUMENT);
  }
}

}  // namespace
}  // namespace convlet::test
