// The kernels of CopyKernels.
#pragma once

#include "isa/vector.h"
#include "kernels/copy_contract.h"

namespace convlet::CONVLET_TARGET {

// Rows are often a pixel long, so that a call to memcpy for each would cost more than the copy.
// This picks the widest move that fits a row, and lets a row's last move overlap the one before.
template <size_t kBytes = sizeof(U8)>
CONVLET_INLINE void copy_rows_by(const Rows& block, const uint32_t* indices) {
  if constexpr (kBytes > 1) {
    if (block.columns < kBytes) return copy_rows_by<kBytes / 2>(block, indices);
  }
  using Bytes = Vec<uint8_t, kBytes>;
  const size_t last = block.columns - kBytes;
  for (size_t row = 0; row < block.rows; ++row) {
    const std::byte* input = block.input + (indices ? indices[row] : row) * block.input_stride;
    std::byte* output = block.output + row * block.output_stride;
    if constexpr (kBytes == sizeof(U8)) {
      for (size_t i = 0; i < last; i += kBytes) store(output + i, load<Bytes>(input + i));
    } else if (kBytes > 1 && last != 0) {
      store(output, load<Bytes>(input));
    }
    store(output + last, load<Bytes>(input + last));
  }
}

inline void copy_rows(const Rows& given, const uint32_t* indices) {
  constexpr size_t kLongRowBytes = 32 * sizeof(U8);
  const Rows block = given;  // a copy that no store can change
  if (block.columns < kLongRowBytes) return copy_rows_by(block, indices);
  for (size_t row = 0; row < block.rows; ++row) {
    __builtin_memcpy(block.output + row * block.output_stride,
                     block.input + (indices ? indices[row] : row) * block.input_stride,
                     block.columns);
  }
}

inline void join_rows(const convlet_input* inputs, std::span<const size_t> row_bytes, Range rows,
                      std::byte* output) {
  for (size_t row = rows.begin; row < rows.end; ++row) {
    const convlet_input* input = inputs;
    for (const size_t bytes : row_bytes) {
      const auto* source = static_cast<const std::byte*>((input++)->data);
      if (bytes != 0) copy_rows_by({source + row * bytes, 0, output, 0, 1, bytes}, nullptr);
      output += bytes;
    }
  }
}

}  // namespace convlet::CONVLET_TARGET
