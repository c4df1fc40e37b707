// Direct convolution as a matrix product. The GEMM kernel finds each output pixel's inputs through
// an offset, in the input itself or in a patch, so no window is copied out on its own.
#pragma once

#include <cstddef>

#include "algorithms/epilogue.h"
#include "algorithms/gemm_weights.h"
#include "algorithms/plan.h"

namespace convlet {

class GemmPlan final : public Plan {
 public:
  // Whether some taps meet only padding, as in a kernel that is larger than the image.
  static bool has_idle_taps(const ConvolutionGeometry& geometry);

  // Finite weights let it skip those taps.
  GemmPlan(const ConvolutionSpec& spec, const GemmWeights& weights, const Epilogue& epilogue,
           const Cpu& cpu, const ConvolutionGeometry& geometry, bool weights_are_finite);

  void compute(const Region& region, const ImageView& input, const ImageView& output,
               std::byte* scratch) const override;
  void compute_box(const Box& box, Range channel_blocks, const ImageView& input,
                   const ImageView& output, std::byte* scratch) const;
  Range channels(Range channel_blocks) const override {
    return weights_.panels().channels(channel_blocks);
  }

 private:
  class Worker;

  void lay_out_scratch();

  const ConvolutionSpec& spec_;
  const GemmWeights& weights_;
  const Epilogue& epilogue_;
  Range live_rows_;  // of the kernel
  Range live_columns_;
  bool is_pointwise_;    // 1x1 with no stride or padding: pixels need no coordinates
  bool writes_output_;   // the kernel finishes its own sums
  size_t block_pixels_;  // the rows of one GEMM call
  size_t chunk_panels_;  // finished together
  size_t sums_stride_;
  // Offsets into the scratch.
  size_t offsets_ = 0;
  size_t segments_ = 0;
  size_t patch_ = 0;
  size_t sums_ = 0;
  size_t totals_ = 0;
  size_t row_sums_ = 0;
  size_t expanded_ = 0;
};

}  // namespace convlet
