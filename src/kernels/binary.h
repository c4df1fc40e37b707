// The one loop of add and multiply. An arithmetic is a class that is made from a BinarySpec, names
// its Element, and maps a vector of `a` and a vector of `b` to one of the output. It holds only
// scalars, which the compiler broadcasts ahead of the loop.
#pragma once

#include "isa/lanes.h"
#include "kernels/binary_contract.h"

namespace convlet::CONVLET_TARGET {

template <BinaryOperation kOperation, class V>
CONVLET_INLINE V combine(V a, V b) {
  if constexpr (kOperation == BinaryOperation::kAdd) {
    return add(a, b);
  } else {
    return multiply(a, b);
  }
}

template <class T>
struct Limits {
  template <class Wider>
  Limits(Wider least, Wider most) : min(static_cast<T>(least)), max(static_cast<T>(most)) {}

  CONVLET_INLINE Lanes<T> operator()(Lanes<T> value) const {
    return at_most(at_least(value, broadcast(min)), broadcast(max));
  }

  T min;
  T max;
};

template <class Arithmetic, bool kScalarB, size_t kUnroll>
void binary_rows(const std::byte* a_row, const std::byte* b_row, std::byte* output,
                 const BinaryRows& rows, const BinarySpec& spec) {
  using Element = typename Arithmetic::Element;
  const Arithmetic arithmetic(spec);
  const size_t step = vector_bytes();
  const size_t last = rows.row_bytes - step;
  for (size_t left = rows.rows; left != 0; --left) {
    const Element scalar = load<Element>(b_row);
    const auto result_at = [&](size_t offset) CONVLET_INLINE_LAMBDA {
      const auto a = load_lanes<Element>(a_row + offset);
      if constexpr (!kScalarB) {
        return arithmetic(a, load_lanes<Element>(b_row + offset));
      } else if constexpr (requires { arithmetic.by_scalar(a, scalar); }) {
        return arithmetic.by_scalar(a, scalar);
      } else {
        return arithmetic(a, broadcast(scalar));
      }
    };
    // The last vector may overlap the one before it, so in place it must be read first.
    const auto ending = result_at(last);
    size_t offset = 0;
    if constexpr (kUnroll > 1) {
      for (; offset + (kUnroll - 1) * step < last; offset += kUnroll * step) {
        CONVLET_UNROLL
        for (size_t i = 0; i < kUnroll; ++i) {
          store(output + offset + i * step, result_at(offset + i * step));
        }
      }
    }
    CONVLET_NO_UNROLL
    for (; offset < last; offset += step) store(output + offset, result_at(offset));
    store(output + last, ending);
    a_row += rows.a_stride;
    b_row += rows.b_stride;
    output += rows.output_stride;
  }
}

}  // namespace convlet::CONVLET_TARGET
