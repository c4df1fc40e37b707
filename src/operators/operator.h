// What every operator shares: its tensors' types and shapes, and the checks on setup and run.
#pragma once

#include <cstddef>
#include <span>

#include "base/context.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "convlet.h"
#include "spec/tensor.h"

struct convlet_operator {
 public:
  // An input or an output. All but the type is valid after setup.
  struct Port {
    convlet_type type;
    convlet::Shape shape;
    size_t element_bytes = 0;
    size_t dense_bytes = 0;
  };

  virtual ~convlet_operator() = default;
  convlet_operator& operator=(const convlet_operator&) = delete;

  const convlet::Context& context() const { return context_; }
  std::span<const Port> inputs() const { return inputs_; }
  std::span<const Port> outputs() const { return outputs_; }
  const char* kernel_name() const { return ready_ ? kernel_name_ : ""; }

  void setup(std::span<const convlet::Shape> shapes);
  void forget_setup() { ready_ = false; }
  void require_setup() const;

  // Fails unless the buffers suit the shapes and overlap only as allowed.
  void check_buffers(std::span<const convlet_input> inputs, std::span<const convlet_output> outputs,
                     std::span<const std::byte> workspace) const;

  convlet::Layout input_layout(size_t index, const size_t* strides) const;
  convlet::Layout output_layout(size_t index, const size_t* strides) const;

  // Shares the weights. The copy has no setup.
  virtual convlet::Owned<convlet_operator> clone() const = 0;
  // For a workspace that is aligned to a cache line.
  virtual size_t workspace_bytes(size_t threads) const = 0;
  // Given checked buffers, an output that is not empty, at least workspace_bytes(1), and a thread
  // in FloatMode::kIeee.
  virtual void run(const convlet_input* inputs, const convlet_output* outputs,
                   const convlet::Resources& resources) const = 0;
  // Whether an output may lie exactly on an input.
  virtual bool works_in_place() const { return false; }

 protected:
  convlet_operator(const convlet::Context& context, std::span<const convlet_type> input_types,
                   std::span<const convlet_type> output_types);
  convlet_operator(const convlet_operator& other);

  // Plans for the shapes of inputs(), and calls set_output_shape and set_kernel_name.
  virtual void plan() = 0;
  void set_output_shape(size_t index, const convlet::Shape& shape);
  [[gnu::format(printf, 2, 3)]] void set_kernel_name(const char* format, ...);

 private:
  // What check_buffers would accept in the usual case, in a tenth of its time.
  bool are_dense_and_apart(std::span<const convlet_input> inputs, const convlet_output& output,
                           std::span<const std::byte> workspace) const;

  convlet::Context context_;
  convlet::Vector<Port> inputs_;
  convlet::Vector<Port> outputs_;
  char kernel_name_[64] = "";
  bool ready_ = false;
};

namespace convlet {

using Operator = convlet_operator;

}  // namespace convlet
