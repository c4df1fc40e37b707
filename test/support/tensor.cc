#include "support/tensor.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace convlet::test {
namespace {

uint8_t filler(convlet_dtype dtype) { return is_float(dtype) ? 0xFF : 0xA5; }

size_t spanned_elements(const Dims& dims, const Dims& strides) {
  if (strides.empty() || element_count(dims) == 0) return element_count(dims);
  size_t last = 0;
  for (size_t i = 0; i < dims.size(); ++i) last += (dims[i] - 1) * strides.at(i);
  return last + 1;
}

}  // namespace

size_t element_count(const Dims& dims) {
  size_t count = 1;
  for (const size_t dim : dims) count *= dim;
  return count;
}

Dims dense_strides(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (size_t i = dims.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * dims[i - 1];
  return strides;
}

convlet_shape to_shape(const Dims& dims) {
  convlet_shape shape{dims.size(), {}};
  std::copy_n(dims.begin(), std::min<size_t>(dims.size(), CONVLET_MAX_RANK), shape.dims);
  return shape;
}

std::string describe(const Dims& dims) {
  std::string text = "[";
  for (size_t i = 0; i < dims.size(); ++i) {
    if (i != 0) text += ", ";
    text += std::to_string(dims[i]);
  }
  return text + "]";
}

Tensor::Tensor(const convlet_type& type, Dims dims, Layout layout)
    : type_(type),
      dims_(std::move(dims)),
      layout_(std::move(layout)),
      buffer_(spanned_elements(dims_, layout_.strides) * element_size(type.dtype), layout_.edge,
              filler(type.dtype)) {
  find_runs();
}

Tensor::Tensor(const convlet_type& type, Dims dims, const Values& values, Layout layout)
    : Tensor(type, std::move(dims), std::move(layout)) {
  assign(values);
}

void Tensor::find_runs() {
  if (size() == 0) return;
  const size_t element = element_size(type_.dtype);
  run_offsets_ = {0};
  if (layout_.strides.empty()) {
    run_bytes_ = size() * element;
    return;
  }
  run_bytes_ = dims_.back() * element;
  for (size_t axis = 0; axis + 1 < dims_.size(); ++axis) {
    for (const size_t outer : std::exchange(run_offsets_, {})) {
      for (size_t i = 0; i < dims_[axis]; ++i) {
        run_offsets_.push_back(outer + i * layout_.strides[axis] * element);
      }
    }
  }
}

Bytes Tensor::bytes() const {
  Bytes dense(run_offsets_.size() * run_bytes_);
  for (size_t run = 0; run < run_offsets_.size(); ++run) {
    std::memcpy(&dense[run * run_bytes_], buffer_.data() + run_offsets_[run], run_bytes_);
  }
  return dense;
}

Values Tensor::values() const { return decode(type_.dtype, bytes().data(), size()); }

void Tensor::assign(const Values& values) {
  if (values.size() != size()) {
    throw std::invalid_argument(std::to_string(values.size()) + " values for " + describe(dims_));
  }
  const Bytes dense = encode(type_.dtype, values);
  for (size_t run = 0; run < run_offsets_.size(); ++run) {
    std::memcpy(buffer_.data() + run_offsets_[run], &dense[run * run_bytes_], run_bytes_);
  }
}

void Tensor::clear() {
  std::memset(buffer_.pages().data(), filler(type_.dtype), buffer_.pages().size());
}

bool Tensor::gaps_untouched() const {
  if (size() == 0) return true;
  const std::span<uint8_t> pages = buffer_.pages();
  Bytes copy(pages.data(), pages.data() + pages.size());
  uint8_t* data = copy.data() + (buffer_.data() - pages.data());
  for (const size_t offset : run_offsets_) {
    std::memset(data + offset, filler(type_.dtype), run_bytes_);
  }
  return copy == Bytes(copy.size(), filler(type_.dtype));
}

const size_t* Tensor::strides() const {
  return layout_.strides.empty() ? nullptr : layout_.strides.data();
}

convlet_input Tensor::input() const { return {buffer_.data(), buffer_.size(), strides()}; }
convlet_output Tensor::output() { return {buffer_.data(), buffer_.size(), strides()}; }

}  // namespace convlet::test
