// Depthwise convolution, with vmulcaddc as its case of one tap. Plain f32 works in place; all else
// goes through a patch and a tile of sums, a few vectors of channels at a time.
#pragma once

#include <cstddef>

#include "algorithms/depthwise_weights.h"
#include "algorithms/epilogue.h"
#include "algorithms/plan.h"

namespace convlet {

class DepthwisePlan final : public Plan {
 public:
  DepthwisePlan(const ConvolutionSpec& spec, const DepthwiseWeights& weights,
                const Epilogue& epilogue, const Cpu& cpu, const ConvolutionGeometry& geometry);

  void compute(const Region& region, const ImageView& input, const ImageView& output,
               std::byte* scratch) const override;
  Range channels(Range /*channel_blocks*/) const override { return {0, spec_.output_channels()}; }

 private:
  void choose_blocks(const Cpu& cpu);
  size_t patch_pixels(size_t rows, size_t columns) const;
  Range inputs_of(Range outputs) const;
  void compute_in_place(size_t image, const Box& box, const ImageView& input,
                        const ImageView& output, std::byte* scratch) const;
  void compute_staged(size_t image, Range rows, Range columns, const ImageView& input,
                      const ImageView& output, std::byte* scratch) const;

  const ConvolutionSpec& spec_;
  const DepthwiseWeights& weights_;
  const Epilogue& epilogue_;
  Window operand_rows_;  // the kernel's rows as the products take them, perhaps in pairs
  size_t chunk_vectors_ = 0;
  size_t block_rows_ = 0;
  size_t block_columns_ = 0;
  // Offsets into the scratch.
  size_t tables_ = 0;
  size_t zeros_ = 0;
  size_t patch_ = 0;
  size_t planes_ = 0;
  size_t sums_ = 0;
  size_t output_offsets_ = 0;
};

}  // namespace convlet
