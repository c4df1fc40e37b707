// The kernels of BilinearKernels.
#pragma once

#include "kernels/bilinear_contract.h"
#include "kernels/exponential.h"
#include "kernels/row.h"

namespace convlet::CONVLET_TARGET {

template <class T>
void interpolate_run(const BilinearRun& given) {
  constexpr Arithmetic kArithmetic =
      sizeof(T) == 1 ? Arithmetic::kReproducible : Arithmetic::kFastest;
  const BilinearRun run = given;  // a copy that no store can change
  for (size_t pixel = 0; pixel < run.pixels; ++pixel) {
    const Neighbours& column = run.columns[pixel];
    const T* corners[4];
    F32 weights[4];
    CONVLET_UNROLL
    for (size_t k = 0; k < 4; ++k) {
      corners[k] =
          reinterpret_cast<const T*>(run.rows[k / 2] + column.indices[k % 2] * run.input_stride);
      weights[k] = splat<F32>(column.weights[k % 2]) * run.row_weights[k / 2];
    }
    auto* output = reinterpret_cast<T*>(run.output + pixel * run.output_stride);
    for_each_step<kLanes>(run.channels, [&](size_t c, auto... count) {
      F32 sum = load_floats(corners[0] + c, count...) * weights[0];
      CONVLET_UNROLL
      for (size_t k = 1; k < 4; ++k) {
        sum = product_plus<kArithmetic>(load_floats(corners[k] + c, count...), weights[k], sum);
      }
      if constexpr (sizeof(T) == 1) {
        store_quantized(output + c, round_to_int(sum), 0, count...);
      } else {
        store_floats(output + c, sum, count...);
      }
    });
  }
}

}  // namespace convlet::CONVLET_TARGET
