// What run accepts as tensors, workspace and executor. A refusal changes no output.
#include <algorithm>

#include "interface/sample_layers.h"

namespace convlet::test {
namespace {

// A pointwise layer from [2, 3, 4, 4] to the same shape, and an arena for both tensors.
class Buffers : public testing::Test {
 protected:
  static constexpr size_t kElements = 2 * 3 * 4 * 4;
  static constexpr size_t kBytes = kElements * sizeof(float);

  Buffers() {
    const Values values = Random(1).values(CONVLET_F32, arena_.size());
    std::copy(values.begin(), values.end(), arena_.begin());
  }

  convlet_status call() {
    const std::vector<float> before = arena_;
    const convlet_status status =
        convlet_run(op_.get(), &input_, 1, &output_, 1, nullptr, 0, executor_);
    EXPECT_TRUE(status == CONVLET_OK || arena_ == before);
    return status;
  }

  // Both tensors get these strides, and start at these elements of the arena.
  convlet_status call_with(const Dims& strides, size_t input_start, size_t output_start) {
    const auto rest = [&](size_t start) { return (arena_.size() - start) * sizeof(float); };
    input_ = {&arena_[input_start], rest(input_start), strides.data()};
    output_ = {&arena_[output_start], rest(output_start), strides.data()};
    return call();
  }

  const Operator op_ = sample(Layer({2, 3, 4, 4}, 4)).prepare();
  std::vector<float> arena_ = std::vector<float>(1024);
  convlet_input input_{arena_.data(), kBytes, nullptr};
  convlet_output output_{&arena_[512], kBytes, nullptr};
  const convlet_executor* executor_ = nullptr;
};

TEST_F(Buffers, MustBeThere) {
  EXPECT_TRUE(invalid(convlet_run(nullptr, &input_, 1, &output_, 1, nullptr, 0, nullptr), "op"));
  const convlet_operator* op = op_.get();
  EXPECT_TRUE(invalid(convlet_run(op, nullptr, 1, &output_, 1, nullptr, 0, nullptr), "inputs"));
  EXPECT_TRUE(invalid(convlet_run(op, &input_, 1, nullptr, 1, nullptr, 0, nullptr), "outputs"));
  EXPECT_TRUE(
      invalid(convlet_run(op, &input_, 2, &output_, 1, nullptr, 0, nullptr), "input_count"));
  EXPECT_TRUE(
      invalid(convlet_run(op, &input_, 1, &output_, 0, nullptr, 0, nullptr), "output_count"));
  output_.data = nullptr;
  EXPECT_TRUE(invalid(call(), "outputs[0].data"));
  output_.data = &arena_[512];
  input_.data = nullptr;
  EXPECT_TRUE(invalid(call(), "inputs[0].data"));
}

TEST_F(Buffers, MustCoverTheLastElement) {
  --input_.bytes;
  EXPECT_TRUE(invalid(call(), "inputs[0].bytes"));
  ++input_.bytes;
  const size_t strides[] = {100, 30, 5, 1};
  output_ = {output_.data, (100 + 2 * 30 + 3 * 5 + 4) * sizeof(float), strides};
  EXPECT_TRUE(ok(call()));
  --output_.bytes;
  EXPECT_TRUE(invalid(call(), "outputs[0].bytes"));
}

TEST_F(Buffers, MustBeAlignedToTheirElements) {
  output_.data = static_cast<char*>(output_.data) + 2;
  EXPECT_TRUE(invalid(call(), "outputs[0].data"));
  output_.data = &arena_[513];
  EXPECT_TRUE(ok(call()));
  input_.data = static_cast<const char*>(input_.data) + 1;
  EXPECT_TRUE(invalid(call(), "inputs[0].data"));
}

TEST_F(Buffers, StridesMustBeSound) {
  EXPECT_TRUE(invalid(call_with({96, 32, 8, 2}, 0, 512), "strides"));
  EXPECT_TRUE(invalid(call_with({48, 16, 3, 1}, 0, 512), "strides"));  // pixels share an element
  EXPECT_TRUE(invalid(call_with({0, 16, 4, 1}, 0, 512), "strides"));
  // These wrap around to a small span.
  EXPECT_TRUE(invalid(call_with({SIZE_MAX / 4 + 49, 16, 4, 1}, 0, 512), "overflow"));
  EXPECT_TRUE(invalid(call_with({48, SIZE_MAX / 2 + 17, 4, 1}, 0, 512), "overflow"));
}

TEST_F(Buffers, MayTouchButNotOverlap) {
  const Dims dense{48, 16, 4, 1};
  EXPECT_TRUE(ok(call_with(dense, 0, kElements)));
  EXPECT_TRUE(ok(call_with(dense, kElements, 0)));
  EXPECT_TRUE(invalid(call_with(dense, 0, 0), "overlap"));
  EXPECT_TRUE(invalid(call_with(dense, 0, kElements - 1), "overlap"));
  EXPECT_TRUE(invalid(call_with(dense, kElements - 1, 0), "overlap"));
}

TEST_F(Buffers, MayBeOtherChannelsOfOneBuffer) {
  const Dims nine_channels{108, 36, 9, 1};
  EXPECT_TRUE(ok(call_with(nine_channels, 0, 4)));
  EXPECT_TRUE(ok(call_with(nine_channels, 5, 0)));
  EXPECT_TRUE(invalid(call_with(nine_channels, 0, 3), "overlap"));
  EXPECT_TRUE(invalid(call_with(nine_channels, 0, 6), "overlap"));  // reaches the next pixel
  EXPECT_TRUE(invalid(call_with(nine_channels, 0, 9), "overlap"));
  // Rows of 38 elements shift the channels, so the second row's fall on the first row's.
  EXPECT_TRUE(invalid(call_with({120, 38, 9, 1}, 0, 40), "overlap"));
}

TEST_F(Buffers, ExecutorMustBeComplete) {
  convlet_executor executor{nullptr, nullptr, 2};
  executor_ = &executor;
  EXPECT_TRUE(invalid(call(), "parallel_for"));
  executor = *serial_executor();
  executor.threads = 0;
  EXPECT_TRUE(invalid(call(), "threads"));
  executor = convlet_pthreadpool_executor(nullptr);
  EXPECT_EQ(executor.threads, 1U);
  EXPECT_TRUE(ok(call()));
}

// As in DenseNet, whose layers append their channels to the buffer that they read.
TEST(SharedBuffer, GivesTheSameResultAsSeparateOnes) {
  for (const Layer& layer : varied_samples()) {
    const Job job(layer);
    const size_t element = element_size(layer.fields.input.dtype);
    const size_t in_bytes = layer.fields.input_channels * element;
    const size_t out_bytes = layer.fields.output_channels * element;
    const size_t pixels = job.input.size() / layer.fields.input_channels;
    const auto interleave = [&](const Bytes& inputs, const Bytes& outputs) {
      Bytes both(pixels * (in_bytes + out_bytes));
      for (size_t p = 0; p < pixels; ++p) {
        uint8_t* next =
            std::copy_n(&inputs[p * in_bytes], in_bytes, &both[p * (in_bytes + out_bytes)]);
        std::copy_n(&outputs[p * out_bytes], out_bytes, next);
      }
      return both;
    };
    Dims wide = layer.input_dims;
    wide[3] += layer.fields.output_channels;
    const Dims strides = dense_strides(wide);
    Bytes buffer = interleave(job.input.bytes(), job.output.bytes());
    const convlet_input input{buffer.data(), buffer.size(), strides.data()};
    const convlet_output output{&buffer[in_bytes], buffer.size() - in_bytes, strides.data()};
    ASSERT_TRUE(ok(
        convlet_run(job.op.get(), &input, 1, &output, 1, nullptr, 0, oversubscribed_executor())));
    EXPECT_TRUE(buffer == interleave(job.input.bytes(), job.result())) << describe(layer);
  }
}

convlet_status run_in(Job& job, void* workspace, size_t bytes) {
  const convlet_input input = job.input.input();
  const convlet_output output = job.output.output();
  return convlet_run(job.op.get(), &input, 1, &output, 1, workspace, bytes, reversed_executor());
}

TEST(Workspace, WorksAtAnyAlignmentAndStaysInsideItself) {
  for (const Layer& layer : varied_samples()) {
    Job job(layer);
    const Bytes expected = job.result();
    const size_t bytes = workspace_bytes(job.op, 2);
    for (const size_t offset : {1, 34, 63}) {
      const GuardedBuffer buffer(offset + bytes + 64, Edge::kStart, 0xFF);
      job.output.clear();
      ASSERT_TRUE(ok(run_in(job, buffer.data() + offset, bytes)));
      EXPECT_TRUE(job.output.bytes() == expected) << describe(layer);
      EXPECT_EQ(Bytes(buffer.data(), buffer.data() + offset), Bytes(offset, 0xFF));
      const uint8_t* end = buffer.data() + offset + bytes;
      EXPECT_EQ(Bytes(end, end + 64), Bytes(64, 0xFF));
    }
  }
}

TEST(Workspace, MustHaveRoomForOneThreadAndOverlapNoTensor) {
  Job job(sample(Layer({1, 200, 200, 8}, 8, 3), Arithmetic::kF16));
  const size_t bytes = workspace_bytes(job.op, 1);
  ASSERT_GT(bytes, 0U);
  ASSERT_LT(bytes, job.output.output().bytes);
  const Bytes untouched = job.output.bytes();
  const GuardedBuffer buffer(bytes / 2, Edge::kEnd, 0);
  EXPECT_TRUE(invalid(run_in(job, buffer.data(), buffer.size()), "workspace"));
  EXPECT_TRUE(invalid(run_in(job, job.output.output().data, bytes), "workspace"));
  EXPECT_TRUE(invalid(run_in(job, job.input.output().data, bytes), "workspace"));
  EXPECT_TRUE(job.output.bytes() == untouched);
}

}  // namespace
}  // namespace convlet::test
