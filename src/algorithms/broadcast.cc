#include "algorithms/broadcast.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/sizes.h"
#include "spec/types.h"

namespace convlet {
namespace {

// Of each staging buffer. Up to five are in use, and the operands stream through the same cache.
constexpr size_t kChunkBytes = 4096;

// Tiling a repeated row pays while its end is a notable part of it, and the piece is long enough.
constexpr size_t kMaxTiledRowBytes = 512;
constexpr size_t kMinTiledBytes = 4 * kChunkBytes;

struct alignas(kCacheLineBytes) Chunk {
  std::byte bytes[kChunkBytes + kMaxVectorBytes];
};

// Whether every scaled value stays below 2^31, as the kernels on bytes need.
bool has_modest_multipliers(const BinarySpec& spec) {
  return spec.operation == BinaryOperation::kAdd ? spec.a_multiplier + spec.b_multiplier < 0x1p22F
                                                 : spec.product_multiplier < 0x1p14F;
}

// The dtype of the kernel. Mixed integers and the rare cases of 8 bits are widened to 16.
convlet_dtype computed_dtype(const BinarySpec& spec) {
  const convlet_dtype dtype = spec.output.dtype;
  if (is_quantized_byte(dtype)) {
    const bool direct = spec.rounding == CONVLET_ROUNDING_FLOAT && has_modest_multipliers(spec);
    return direct ? dtype : CONVLET_QS16;
  }
  return spec.a.dtype == dtype && spec.b.dtype == dtype ? dtype : CONVLET_S16;
}

// A product that rounds to zero keeps its sign through a clamp at zero only if it is rounded first.
bool native_halves_agree(const BinarySpec& spec) {
  return spec.operation == BinaryOperation::kAdd ||
         (spec.scale == 1 && spec.output_min != 0 && spec.output_max != 0);
}

BinaryKernel choose_kernel(const BinaryKernels& kernels, const BinarySpec& spec) {
  const auto operation = static_cast<size_t>(spec.operation);
  const auto integer = [&](const BinaryKernels::Integer& of) {
    return (spec.overflow == CONVLET_WRAP && spec.shift == 0 ? of.wrapping : of.general)[operation];
  };
  switch (computed_dtype(spec)) {
    case CONVLET_F32:
      return kernels.f32[operation];
    case CONVLET_F16: {
      const BinaryKernel native = kernels.f16_native[operation];
      return native.by_vector != nullptr && native_halves_agree(spec) ? native
                                                                      : kernels.f16[operation];
    }
    case CONVLET_QU8:
    case CONVLET_QS8:
      return kernels.q8[operation];
    case CONVLET_QS16:
      return (spec.rounding == CONVLET_ROUNDING_FLOAT ? kernels.qs16
                                                      : kernels.qs16_fixed_point)[operation];
    case CONVLET_U8:
      return integer(kernels.u8);
    case CONVLET_S8:
      return integer(kernels.s8);
    case CONVLET_S16:
      return integer(kernels.s16);
    default:
      return integer(kernels.s32);
  }
}

// Presents the chunks of one input as adjacent elements of the kernel's size.
class StagedInput {
 public:
  StagedInput(const BinaryKernels& kernels, InputRows input, bool repeats, const convlet_type& type,
              size_t element_bytes, size_t lane_bytes, size_t rows)
      : kernels_(kernels),
        input_(input),
        repeats_(repeats),
        type_(type),
        element_bytes_(element_bytes),
        widens_(element_bytes != lane_bytes),
        all_rows_(rows) {}

  // The result can be read for `lanes` elements or the chunk's own, whichever is more.
  const std::byte* chunk(Range rows, Range columns, size_t lanes) {
    const std::byte* first =
        input_.data + rows.begin * input_.stride + (repeats_ ? 0 : columns.begin * element_bytes_);
    const size_t count = rows.size() * columns.size();
    if (first == staged_from_ && count <= staged_count_) return staged_;  // it repeats
    const size_t row_bytes = columns.size() * element_bytes_;
    staged_from_ = first;
    staged_count_ = count;
    staged_ = gathered_.bytes;
    if (count < lanes) std::memset(gathered_.bytes, 0, kMaxVectorBytes);
    if (repeats_) {
      fill(rows, row_bytes);
    } else if (count >= lanes && (rows.size() == 1 || input_.stride == row_bytes)) {
      staged_ = first;
    } else if (input_.stride == 0) {
      tile(rows.size(), row_bytes);
    } else {
      kernels_.copy_rows({gathered_.bytes, row_bytes}, {first, input_.stride}, rows.size(),
                         row_bytes);
    }
    if (widens_) {
      kernels_.widen(widened_.bytes, staged_, std::max(count, lanes), type_);
      staged_ = widened_.bytes;
    }
    return staged_;
  }

 private:
  void tile(size_t rows, size_t row_bytes) {
    const size_t bytes = rows * row_bytes;
    std::memcpy(gathered_.bytes, staged_from_, row_bytes);
    for (size_t done = row_bytes; done < bytes; done *= 2) {
      std::memcpy(gathered_.bytes + done, gathered_.bytes, std::min(done, bytes - done));
    }
  }

  void fill(Range rows, size_t row_bytes) {
    if (input_.stride == 0) {
      return kernels_.fill_rows(gathered_.bytes, {staged_from_, 0}, element_bytes_, 1,
                                rows.size() * row_bytes);
    }
    const size_t done = spread(rows, row_bytes);
    if (done >= rows.size()) return;
    kernels_.fill_rows(gathered_.bytes + done * row_bytes,
                       {staged_from_ + done * input_.stride, input_.stride}, element_bytes_,
                       rows.size() - done, row_bytes);
  }

  // Fills several rows with each store, as far as whole vectors can be read. Returns how many.
  size_t spread(Range rows, size_t row_bytes) {
    const size_t vector = kernels_.vector_bytes;
    const size_t readable = (all_rows_ - rows.begin) * element_bytes_;
    if (kernels_.spread_rows == nullptr || input_.stride != element_bytes_ ||
        2 * row_bytes > vector || row_bytes == element_bytes_ || readable < 2 * vector) {
      return 0;
    }
    if (group_ == 0) {
      group_ = vector / row_bytes;
      for (size_t i = 0, element = 0, in_row = 0; i < vector; ++i) {
        index_[i] = static_cast<uint8_t>(element + (i & (element_bytes_ - 1)));
        if (++in_row == row_bytes) in_row = 0, element += element_bytes_;
      }
    }
    const size_t step = group_ * element_bytes_;
    const size_t count = std::min(divide_up(rows.size(), group_), (readable - vector) / step + 1);
    kernels_.spread_rows({gathered_.bytes, group_ * row_bytes}, {staged_from_, step}, index_,
                         count);
    return count * group_;
  }

  const BinaryKernels& kernels_;
  InputRows input_;
  bool repeats_;
  AsUnsigned type_;
  size_t element_bytes_;
  bool widens_;
  size_t all_rows_;

  const std::byte* staged_from_ = nullptr;
  const std::byte* staged_ = nullptr;
  size_t staged_count_ = 0;
  size_t group_ = 0;  // the rows in a vector, once index_ is set
  uint8_t index_[kMaxVectorBytes];
  Chunk gathered_;
  Chunk widened_;
};

}  // namespace

Broadcast::Broadcast(const BinaryKernels& kernels, const BinarySpec& spec)
    : kernels_(kernels),
      kernel_(choose_kernel(kernels, spec)),
      lane_bytes_(element_bytes(computed_dtype(spec))),
      output_bytes_(element_bytes(spec.output.dtype)) {
  BinarySpec computed = spec;
  if (output_bytes_ != lane_bytes_ && spec.overflow == CONVLET_WRAP) {
    narrow_limits_ = std::exchange(computed.clamp, stored_range(CONVLET_S16));
  } else if (output_bytes_ != lane_bytes_) {
    computed.clamp.min -= spec.output.zero_point;
    computed.clamp.max -= spec.output.zero_point;
  }
  const size_t a_bytes = element_bytes(spec.a.dtype);
  const size_t b_bytes = element_bytes(spec.b.dtype);
  converts_ = std::min({a_bytes, b_bytes, output_bytes_}) != lane_bytes_;
  orders_[0] = {computed, a_bytes, b_bytes};
  orders_[1] = {computed.swapped(), b_bytes, a_bytes};
}

double Broadcast::nanoseconds() const {
  const BinarySpec& spec = orders_[0].spec;
  const bool is_light = !converts_ && !is_quantized(spec.output.dtype);
  const double for_vector = spec.rounding == CONVLET_ROUNDING_FIXED_POINT ? 8 : is_light ? 1 : 3;
  return for_vector * static_cast<double>(lane_bytes_) / static_cast<double>(kernels_.vector_bytes);
}

void Broadcast::compute(BinaryPiece piece) const {
  // Whichever input is broadcast goes second.
  const bool swaps = !piece.b_repeats && (piece.a_repeats || piece.a.stride < piece.b.stride);
  if (swaps) {
    std::swap(piece.a, piece.b);
    std::swap(piece.a_repeats, piece.b_repeats);
  }
  const Order& order = orders_[swaps ? 1 : 0];
  size_t row_bytes = piece.columns * lane_bytes_;
  const BinaryKernel::Function kernel = piece.b_repeats ? kernel_.by_scalar : kernel_.by_vector;
  if (converts_ || piece.a_repeats || kernel == nullptr) return compute_staged(piece, order);

  if (piece.a.stride == row_bytes && piece.output.stride == row_bytes) {
    if (piece.b.stride == (piece.b_repeats ? 0 : row_bytes)) {
      piece.columns *= std::exchange(piece.rows, 1);
      row_bytes = piece.columns * lane_bytes_;
    } else if (piece.b.stride == 0 && row_bytes < kMaxTiledRowBytes &&
               piece.rows * row_bytes >= kMinTiledBytes) {
      return compute_staged(piece, order);
    }
  }
  if (row_bytes < kernels_.vector_bytes) return compute_staged(piece, order);
  kernel({piece.a, piece.b, piece.output, piece.rows, row_bytes}, order.spec);
}

void Broadcast::compute_staged(const BinaryPiece& piece, const Order& order) const {
  const size_t lanes = kernels_.vector_bytes / lane_bytes_;
  const size_t capacity = kChunkBytes / lane_bytes_;
  const size_t chunk_columns = std::min(piece.columns, capacity);
  // If there is room, a chunk ends where a vector does, which keeps the operands' alignment.
  size_t chunk_rows = capacity / chunk_columns;
  const size_t aligning_rows = std::max<size_t>(lanes >> std::countr_zero(chunk_columns), 1);
  if (chunk_rows >= aligning_rows) chunk_rows = round_down(chunk_rows, aligning_rows);

  StagedInput a(kernels_, piece.a, piece.a_repeats, order.spec.a, order.a_bytes, lane_bytes_,
                piece.rows);
  StagedInput b(kernels_, piece.b, piece.b_repeats, order.spec.b, order.b_bytes, lane_bytes_,
                piece.rows);
  Chunk computed;
  Chunk narrowed;
  const bool narrows = output_bytes_ != lane_bytes_;
  for (size_t row = 0; row < piece.rows; row += chunk_rows) {
    const Range rows = Range{0, piece.rows}.block(row, chunk_rows);
    for (size_t column = 0; column < piece.columns; column += chunk_columns) {
      const Range columns = Range{0, piece.columns}.block(column, chunk_columns);
      const size_t count = std::max(rows.size() * columns.size(), lanes);
      const size_t row_bytes = columns.size() * output_bytes_;
      std::byte* output = piece.output.data + row * piece.output.stride + column * output_bytes_;
      const bool scatters = rows.size() * columns.size() < lanes ||
                            (rows.size() > 1 && piece.output.stride != row_bytes);
      std::byte* adjacent = scatters ? narrowed.bytes : output;
      kernel_.by_vector({{a.chunk(rows, columns, lanes), 0},
                         {b.chunk(rows, columns, lanes), 0},
                         {narrows ? computed.bytes : adjacent, 0},
                         1,
                         count * lane_bytes_},
                        order.spec);
      if (narrows) {
        kernels_.narrow(adjacent, computed.bytes, count, AsUnsigned(order.spec.output),
                        narrow_limits_);
      }
      if (scatters) {
        kernels_.copy_rows({output, piece.output.stride}, {adjacent, row_bytes}, rows.size(),
                           row_bytes);
      }
    }
  }
}

}  // namespace convlet
