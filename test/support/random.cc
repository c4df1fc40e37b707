#include "support/random.h"

#include <cmath>

namespace convlet::test {

// SplitMix64, whose streams are unrelated even for adjacent seeds.
uint64_t Random::next() {
  uint64_t bits = state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

int64_t Random::integer(int64_t low, int64_t high) {
  const auto range = static_cast<uint64_t>(high - low);
  uint64_t bits = script_.empty() ? next() : 0;
  for (uint64_t needed = range; needed != 0 && !script_.empty(); needed >>= 8) {
    bits = bits << 8 | script_.front();
    script_ = script_.subspan(1);
  }
  return low + static_cast<int64_t>(bits % (range + 1));
}

size_t Random::size(size_t low, size_t high) {
  return static_cast<size_t>(integer(static_cast<int64_t>(low), static_cast<int64_t>(high)));
}

double Random::real(double low, double high) {
  return low + (high - low) * static_cast<double>(integer(0, UINT32_MAX)) / UINT32_MAX;
}

double Random::log_real(double low, double high) {
  return std::exp(real(std::log(low), std::log(high)));
}

Values Random::values(convlet_dtype dtype, size_t count) {
  return is_float(dtype) ? values(dtype, count, -1, 1)
                         : values(dtype, count, lowest(dtype), highest(dtype));
}

Values Random::values(convlet_dtype dtype, size_t count, double low, double high) {
  Random bulk(next());
  Values result(count);
  if (is_float(dtype)) {
    for (double& value : result) value = round_to(dtype, bulk.real(low, high));
  } else {
    const auto first = static_cast<int64_t>(low);
    const auto last = static_cast<int64_t>(high);
    for (double& value : result) value = static_cast<double>(bulk.integer(first, last));
  }
  return result;
}

convlet_type Random::type(convlet_dtype dtype) {
  convlet_type result = plain(dtype);
  if (!is_quantized(dtype)) return result;
  result.scale = static_cast<float>(log_real(1e-3, 1));
  if (dtype == CONVLET_QS16) return result;
  const int64_t first = dtype == CONVLET_QS8 ? INT8_MIN : 0;
  const int64_t offset = one_in(3) ? pick({0, 128, 255}) : integer(0, 255);
  result.zero_point = static_cast<int32_t>(first + offset);
  return result;
}

Layout Random::layout(const Dims& dims) {
  Layout result{.edge = one_in(3) ? Edge::kStart : Edge::kEnd};
  if (!one_in(2)) return result;
  result.strides.assign(dims.size(), 1);
  for (size_t i = dims.size(); i > 1; --i) {
    const size_t gap = one_in(2) ? size(1, 9) : 0;
    result.strides[i - 2] = result.strides[i - 1] * dims[i - 1] + gap;
  }
  return result;
}

Tensor Random::tensor(const convlet_type& type, const Dims& dims) {
  return {type, dims, values(type.dtype, element_count(dims)), layout(dims)};
}

}  // namespace convlet::test
