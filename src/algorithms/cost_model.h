// Chooses between direct convolution and the transforms. These are pure functions of the layer, its
// shape, the kernels and the cache sizes: nothing is timed, and threads play no part.
#pragma once

#include <optional>
#include <span>

#include "algorithms/tiling.h"
#include "algorithms/weight_facts.h"
#include "base/cpu.h"
#include "kernels/convolution_contract.h"
#include "spec/convolution.h"

namespace convlet {

struct Problem {
  const ConvolutionSpec& spec;
  const ConvolutionGeometry& geometry;
  const Cpu& cpu;
};

// Why the spec's algorithm cannot use a transform whatever the weights and the shape, or NULL.
const char* obstacle_to_transforms(const ConvolutionSpec& spec);

// The taps of a kernel row that make one segment of the GEMM: all of them, or one.
size_t segment_columns(const ConvolutionSpec& spec, const GemmKernels& kernels, size_t columns,
                       size_t channels);

// These three are for any large image.
double staged_pixels_an_output(const ConvolutionSpec& spec);
double direct_cycles_a_pixel(const ConvolutionSpec& spec, const GemmKernels& kernels);
// The faster of the usual kernels and the split ones.
const GemmKernels& choose_gemm(const ConvolutionSpec& spec, const GemmKernels& usual,
                               std::span<const GemmKernels> split);

// What the direct algorithm may do about padding.
struct PaddingOptions {
  bool skips_rows = false;  // of the kernel, where they meet only padding
  bool skips_columns = false;
  bool reads_in_place = false;  // where no tap meets any
};

// A zone is a run of outputs with the same live taps. An axis that is cut into its zones multiplies
// no padding, but each zone fetches the weights anew.
struct DirectChoice {
  bool zones_rows;
  bool zones_columns;
  double cycles;
};

// Estimates for one thread. Transforms multiply on the float or the int16 kernels.
DirectChoice choose_direct(const Problem& problem, const GemmKernels& kernels,
                           PaddingOptions options);
double transform_cycles(const Problem& problem, const GemmKernels& kernels, const Tiling& tiling);

inline constexpr size_t kMaxTilesInBlock = 96;

// The tiles that go through the GEMMs together; 0 if not even one fits the scratch.
size_t tiles_in_block(const Problem& problem, const GemmKernels& kernels, const Tiling& tiling);

// The cheapest tiling that the spec's algorithm allows and that is safe for the weights, if it
// takes fewer than `cycles_to_beat`.
std::optional<Tiling> choose_tiling(const Problem& problem, const GemmKernels& kernels,
                                    const WeightFacts& facts, double cycles_to_beat);

}  // namespace convlet
