#pragma once

#include <convlet.h>

#include <string>
#include <vector>

#include "support/dtypes.h"
#include "support/guarded_buffer.h"

namespace convlet::test {

using Dims = std::vector<size_t>;

size_t element_count(const Dims& dims);
Dims dense_strides(const Dims& dims);
convlet_shape to_shape(const Dims& dims);
std::string describe(const Dims& dims);

struct Layout {
  Dims strides = {};  // in elements; empty means dense, which the library sees as NULL
  Edge edge = Edge::kEnd;
};

// A buffer of exactly the bytes that the library may ask for, against a guard page. It starts full
// of a filler, NaN for floats, so that a gap that is read or an element that is not written shows.
class Tensor {
 public:
  Tensor(const convlet_type& type, Dims dims, Layout layout = {});
  Tensor(const convlet_type& type, Dims dims, const Values& values, Layout layout = {});

  const convlet_type& type() const { return type_; }
  const Dims& dims() const { return dims_; }
  const Layout& layout() const { return layout_; }
  size_t size() const { return element_count(dims_); }

  // The stored elements in row-major order, without the gaps.
  Values values() const;
  Bytes bytes() const;
  void assign(const Values& values);

  // Puts the filler back.
  void clear();

  // Whether every byte around and between the elements still holds the filler.
  bool gaps_untouched() const;

  convlet_input input() const;
  convlet_output output();

 private:
  // The elements lie in runs of run_bytes_ adjacent bytes, which start at run_offsets_.
  void find_runs();
  const size_t* strides() const;

  convlet_type type_;
  Dims dims_;
  Layout layout_;
  GuardedBuffer buffer_;
  std::vector<size_t> run_offsets_;
  size_t run_bytes_ = 0;
};

}  // namespace convlet::test
