// Offsets that do not fit in 32 bits.
#include <sys/mman.h>

#include <cstring>
#include <new>
#include <utility>

#include "convolution/small_layers.h"
#include "support/convolution_checks.h"

namespace convlet::test {
namespace {
#if SIZE_MAX > UINT32_MAX

// Zeros that take memory only where they are written.
class SparseBuffer {
 public:
  explicit SparseBuffer(size_t bytes)
      : bytes_(bytes),
        data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (data_ == MAP_FAILED) throw std::bad_alloc();
  }
  SparseBuffer(const SparseBuffer&) = delete;
  ~SparseBuffer() { munmap(data_, bytes_); }

  uint8_t* data() const { return static_cast<uint8_t*>(data_); }
  size_t size() const { return bytes_; }

 private:
  size_t bytes_;
  void* data_;
};

TEST(Huge, RowsThatLieGigabytesApart) {
  constexpr size_t kRowStride = (size_t{3} << 29) + 5;
  Random random(1);
  for (Layer layer : layer_for_each_algorithm()) {
    layer.input_dims[1] = 4;
    layer.randomize(random, Arithmetic::kQuantized);
    const Dims& dims = layer.input_dims;
    const Values values = random.values(layer.fields.input.dtype, element_count(dims));
    const Bytes rows = encode(layer.fields.input.dtype, values);
    const Bytes expected =
        encode(layer.fields.output.dtype, reference::convolve(layer.desc(), dims, values).values);
    const SparseBuffer source(3 * kRowStride + rows.size());
    for (size_t y = 0; y < 4; ++y) {
      std::memcpy(source.data() + y * kRowStride, &rows[y * rows.size() / 4], rows.size() / 4);
    }
    const size_t input_strides[] = {4 * kRowStride, kRowStride, dims[3], 1};
    const size_t output_strides[] = {4 * kRowStride, kRowStride, 20, 1};
    for (const Isa& isa : tested_isas()) {
      const SparseBuffer target(3 * kRowStride + expected.size());
      const convlet_input input{source.data(), source.size(), input_strides};
      const convlet_output output{target.data(), target.size(), output_strides};
      const Operator op = layer.prepare(isa.context.get());
      ASSERT_TRUE(ok(convlet_run(op.get(), &input, 1, &output, 1, nullptr, 0, nullptr)));
      Bytes actual;
      for (size_t y = 0; y < 4; ++y) {
        const uint8_t* row = target.data() + y * kRowStride;
        actual.insert(actual.end(), row, row + expected.size() / 4);
      }
      ASSERT_EQ(actual, expected) << isa.name << ' ' << describe(layer);
    }
  }
}

// Takes 4.3 GB, so it runs only with --gtest_also_run_disabled_tests.
TEST(Huge, DISABLED_TensorsOfMoreThan32BitsOfElements) {
  const Dims dims{3, 8200, 5500, 32};
  const size_t count = element_count(dims);
  const size_t marks[] = {7, (size_t{1} << 31) + 1, (size_t{1} << 32) + 2, count - 1};
  const SparseBuffer source(count);
  for (const size_t mark : marks) source.data()[mark] = 100;

  for (const auto& [kernel, groups] : {std::pair<size_t, size_t>{1, 1}, {3, 32}, {3, 1}}) {
    // Each output is its own input plus one.
    Layer layer(dims, 32, kernel, groups);
    layer.fields.input = layer.fields.weight_type = layer.fields.output = plain(CONVLET_QS8);
    layer.fields.padding = CONVLET_PADDING_SAME;
    Values weights(layer.weight_count());
    const size_t inputs = 32 / groups;
    for (size_t o = 0; o < 32; ++o) {
      weights[o * layer.taps() + kernel * kernel / 2 * inputs + o % inputs] = 1;
    }
    layer.set_weights(weights);
    layer.set_bias(Values(32, 1));

    const SparseBuffer target(count);
    const convlet_input input{source.data(), count, nullptr};
    const convlet_output output{target.data(), count, nullptr};
    const Operator op = layer.prepare();
    ASSERT_TRUE(ok(convlet_run(op.get(), &input, 1, &output, 1, nullptr, 0, pool_executor())));
    for (const size_t mark : marks) EXPECT_EQ(std::exchange(target.data()[mark], 1), 101);
    EXPECT_EQ(target.data()[0], 1);
    EXPECT_EQ(std::memcmp(target.data(), target.data() + 1, count - 1), 0) << describe(layer);
  }
}

#endif
}  // namespace
}  // namespace convlet::test
