// Collects a Convlet graph, and converts each tensor to the layouts in which it is read.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "convlet.h"
#include "lowering/layout.h"
#include "model/operand.h"

namespace convlet::onnx {

struct DestroyOperator {
  void operator()(convlet_operator* op) const { convlet_destroy(op); }
};
using Operator = std::unique_ptr<convlet_operator, DestroyOperator>;

// Throws the library's message.
inline void check(convlet_status status) {
  if (status != CONVLET_OK) throw Refusal(convlet_last_error());
}

template <class Desc>
Desc defaults(void (*init)(Desc*, size_t)) {
  Desc desc;
  init(&desc, sizeof desc);
  return desc;
}

inline bool same(convlet_type a, convlet_type b) {
  return a.dtype == b.dtype && a.scale == b.scale && a.zero_point == b.zero_point;
}

// A tensor of the Convlet graph.
struct Value {
  uint32_t id;
  convlet_type type;
  Layout layout;
};

class Builder {
 public:
  // A trial only checks the descriptors, and takes every tensor that it lacks for an input.
  enum class Mode { kTrial, kBuild };

  Builder(const convlet_context* context, Mode mode) : context_(context), mode_(mode) {}

  // Names the nodes that are added from now on.
  void set_name(std::string name) { name_ = std::move(name); }

  void add_input(const Tensor& tensor);
  void add_output(const Tensor& tensor);

  // The layout in which the operand is at hand.
  Layout layout_of(const Operand& operand) const;
  Value read(const Operand& operand, const Layout& layout);
  Value read(const Operand& operand) { return read(operand, layout_of(operand)); }
  // Makes `value` the operand, and converts it if their types differ.
  void write(const Operand& operand, Value value);

  Value constant(const Bytes& data, convlet_type type, const Integers& dims, const Layout& layout);
  // `dims` are convlet_reshape_desc's.
  Value reshape(const Value& value, const Integers& dims, Layout layout);
  // The same bytes under another type of the same size.
  Value retype(const Value& value, convlet_type type);

  // Adds a node whose output has this type and layout.
  template <class Desc>
  Value add(convlet_status (*create)(const convlet_context*, const Desc*, convlet_operator**),
            const Desc& desc, const std::vector<Value>& inputs, convlet_type type, Layout layout) {
    convlet_operator* op = nullptr;
    check(create(context_, &desc, mode_ == Mode::kBuild ? &op : nullptr));
    return add_node(Operator(op), inputs, type, std::move(layout));
  }

  // Fills in the inputs, outputs, constants and nodes of `desc`, and creates the graph.
  Operator finish(convlet_graph_desc desc) const;

 private:
  struct GraphNode {
    Operator op;
    std::string name;
    std::vector<uint32_t> inputs;
    uint32_t output;
  };

  Value add_node(Operator op, const std::vector<Value>& inputs, convlet_type type, Layout layout);
  Value add_reshape(const Value& value, const Integers& dims, convlet_type type, Layout layout);
  Value rearrange(Value value, const Layout& layout, const Integers& dims);

  const convlet_context* context_;
  Mode mode_;
  std::string name_;
  uint32_t next_id_ = 0;
  // The value that was written, then its copies in other layouts.
  std::map<const Tensor*, std::vector<Value>> values_;
  std::vector<convlet_graph_input> inputs_;
  std::vector<uint32_t> outputs_;
  std::vector<convlet_graph_constant> constants_;
  std::vector<Bytes> constant_data_;
  std::vector<GraphNode> nodes_;
};

}  // namespace convlet::onnx
