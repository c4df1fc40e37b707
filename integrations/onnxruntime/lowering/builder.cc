#include "lowering/builder.h"

#include <algorithm>
#include <utility>

namespace convlet::onnx {
namespace {

// The layout's axes, in order, without those that are known to have one position.
Layout long_axes(Layout layout, const Integers& dims) {
  std::erase_if(layout, [&](int axis) { return axis == kUnit || dims[axis] == 1; });
  return layout;
}

void require_rank(size_t rank) { require(rank <= CONVLET_MAX_RANK, "a tensor's rank is above 8"); }

}  // namespace

void Builder::add_input(const Tensor& tensor) {
  const Value value{next_id_++, Operand{&tensor}.type(), onnx_layout(tensor.rank())};
  inputs_.push_back({value.id, value.type});
  values_[&tensor] = {value};
}

void Builder::add_output(const Tensor& tensor) {
  set_name(tensor.name);
  const Value& written = values_.at(&tensor).front();
  outputs_.push_back(rearrange(written, onnx_layout(tensor.rank()), tensor.dims).id);
}

Layout Builder::layout_of(const Operand& operand) const {
  const auto found = values_.find(operand.tensor);
  return found == values_.end() ? onnx_layout(operand->rank()) : found->second.front().layout;
}

Value Builder::read(const Operand& operand, const Layout& layout) {
  const convlet_type type = operand.type();
  require_rank(std::max(layout.size(), operand->dims.size()));
  if (operand->is_constant) return constant(operand.bytes(), type, operand->dims, layout);
  require(operand->rank() != 0, operand->name + " is a scalar or has no known rank");
  if (mode_ == Mode::kTrial && !values_.contains(operand.tensor)) add_input(*operand.tensor);

  std::vector<Value>& forms = values_.at(operand.tensor);
  auto form = std::find_if(forms.begin(), forms.end(),
                           [&](const Value& each) { return each.layout == layout; });
  if (form == forms.end()) {
    form = forms.insert(form, rearrange(forms.front(), layout, operand->dims));
  }
  return retype(*form, type);
}

void Builder::write(const Operand& operand, Value value) {
  const convlet_type type = operand.type();
  const auto axes =
      std::ssize(value.layout) - std::count(value.layout.begin(), value.layout.end(), kUnit);
  require(axes == operand->rank(), "the model does not give the rank of " + operand->name);
  if (!same(value.type, type)) {
    auto desc = defaults(convlet_init_unary_desc);
    desc.input = value.type;
    desc.output = type;
    value = add(convlet_create_unary, desc, {value}, type, value.layout);
  }
  values_[operand.tensor] = {std::move(value)};
}

Value Builder::constant(const Bytes& data, convlet_type type, const Integers& dims,
                        const Layout& layout) {
  const Layout stored = onnx_layout(static_cast<int>(dims.size()));
  const bool in_order = long_axes(stored, dims) == long_axes(layout, dims);
  const Value value{next_id_++, type, in_order ? layout : stored};
  convlet_shape shape{};
  for (const int axis : value.layout) shape.dims[shape.rank++] = axis == kUnit ? 1 : dims[axis];
  constants_.push_back({value.id, type, shape, constant_data_.emplace_back(data).data()});
  return rearrange(value, layout, dims);
}

Value Builder::reshape(const Value& value, const Integers& dims, Layout layout) {
  return add_reshape(value, dims, value.type, std::move(layout));
}

Value Builder::retype(const Value& value, convlet_type type) {
  if (same(value.type, type)) return value;
  const Layout positions = onnx_layout(static_cast<int>(value.layout.size()));
  return add_reshape(value, copied_dims(positions, positions), type, value.layout);
}

Operator Builder::finish(convlet_graph_desc desc) const {
  std::vector<convlet_graph_node> nodes;
  nodes.reserve(nodes_.size());
  for (const GraphNode& node : nodes_) {
    nodes.push_back({node.op.get(), node.name.c_str(), node.inputs.data(), node.inputs.size(),
                     &node.output, 1});
  }
  desc.inputs = inputs_.data();
  desc.input_count = inputs_.size();
  desc.outputs = outputs_.data();
  desc.output_count = outputs_.size();
  desc.constants = constants_.data();
  desc.constant_count = constants_.size();
  desc.nodes = nodes.data();
  desc.node_count = nodes.size();
  convlet_operator* graph = nullptr;
  check(convlet_create_graph(context_, &desc, &graph));
  return Operator(graph);
}

Value Builder::add_node(Operator op, const std::vector<Value>& inputs, convlet_type type,
                        Layout layout) {
  GraphNode& node = nodes_.emplace_back(GraphNode{std::move(op), name_, {}, next_id_++});
  for (const Value& input : inputs) node.inputs.push_back(input.id);
  return {node.output, type, std::move(layout)};
}

Value Builder::add_reshape(const Value& value, const Integers& dims, convlet_type type,
                           Layout layout) {
  require_rank(dims.size());
  auto desc = defaults(convlet_init_reshape_desc);
  desc.type = value.type;
  desc.output = type;
  for (const int64_t size : dims) {
    require(size <= INT32_MAX, "a dimension is 2^31 or more");
    desc.dims[desc.rank++] = static_cast<int32_t>(size);
  }
  return add(convlet_create_reshape, desc, {value}, type, std::move(layout));
}

Value Builder::rearrange(Value value, const Layout& layout, const Integers& dims) {
  const auto view_as = [&](const Layout& to) {
    if (value.layout != to) value = reshape(value, copied_dims(value.layout, to), to);
  };
  const Layout from = long_axes(value.layout, dims);
  const Layout to = long_axes(layout, dims);
  if (from != to) {
    // A view costs nothing, but keeps its neighbours from fusing.
    const bool direct = std::is_permutation(layout.begin(), layout.end(), value.layout.begin(),
                                            value.layout.end()) &&
                        layout.size() == dims.size();
    if (!direct) view_as(from);
    const Layout& transposed = direct ? layout : to;
    auto desc = defaults(convlet_init_transpose_desc);
    desc.type = value.type;
    for (const int axis : transposed)
      desc.permutation[desc.rank++] = position_of(axis, value.layout);
    value = add(convlet_create_transpose, desc, {value}, value.type, transposed);
  }
  view_as(layout);
  return value;
}

}  // namespace convlet::onnx
