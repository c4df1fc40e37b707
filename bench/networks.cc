#include "networks.h"

#include <array>
#include <cmath>
#include <deque>
#include <stdexcept>

namespace convlet::bench {
namespace {

struct Value {
  uint32_t id;
  size_t side;
  size_t channels;
};

// Every tensor has the one type.
class Builder {
 public:
  explicit Builder(const Dtype& dtype) : dtype_(dtype), type_(dtype.type(1.0F / 32)) {}

  Value convolve(Value x, size_t channels, size_t kernel, size_t stride, bool relu,
                 size_t groups = 1) {
    convlet_convolution_desc d;
    convlet_init_convolution_desc(&d, sizeof d);
    const Buffer weights = fill(d, x, channels, kernel * kernel * x.channels / groups);
    set_window(d, kernel, stride);
    d.groups = groups;
    if (relu) d.output_min = 0;
    const std::string kind = std::to_string(kernel) + (groups > 1 ? " depthwise" : "");
    return add_node(convlet_create_convolution, d, "k" + kind, {x}, stride, channels);
  }

  Value add(Value a, Value b, bool relu) {
    convlet_binary_desc d;
    convlet_init_binary_desc(&d, sizeof d);
    d.a = d.b = d.output = type_;
    if (relu) d.output_min = 0;
    return add_node(convlet_create_add, d, "add", {a, b}, 1, a.channels);
  }

  Value max_pool(Value x) {
    convlet_pooling_desc d = pooling();
    set_window(d, 3, 2);
    return add_node(convlet_create_pooling, d, "max", {x}, 2, x.channels);
  }

  Operator classify(Value x, convlet_graph_desc desc) {
    convlet_pooling_desc mean = pooling();
    mean.kind = CONVLET_POOLING_AVERAGE;
    mean.global = 1;
    x = add_node(convlet_create_pooling, mean, "mean", {x}, x.side, x.channels);
    convlet_fully_connected_desc d;
    convlet_init_fully_connected_desc(&d, sizeof d);
    const Buffer weights = fill(d, x, 1000, x.channels);
    x = add_node(convlet_create_fully_connected, d, "dense", {x}, 1, 1000);

    const convlet_graph_input image{0, type_};
    desc.inputs = &image;
    desc.outputs = &x.id;
    desc.input_count = desc.output_count = 1;
    desc.nodes = nodes_.data();
    desc.node_count = nodes_.size();
    return create(convlet_create_graph, desc);
  }

 private:
  struct Owner {
    Operator op;
    std::string name;
    std::vector<uint32_t> ids;  // the inputs, then the output
  };

  template <typename Create, typename Desc>
  static Operator create(Create function, const Desc& desc) {
    convlet_operator* op = nullptr;
    check(function(nullptr, &desc, &op));
    return {op, convlet_destroy};
  }

  template <typename Desc>
  static void set_window(Desc& d, size_t kernel, size_t stride) {
    d.kernel_height = d.kernel_width = kernel;
    d.stride_height = d.stride_width = stride;
    d.padding = CONVLET_PADDING_SAME;
  }

  convlet_pooling_desc pooling() const {
    convlet_pooling_desc d;
    convlet_init_pooling_desc(&d, sizeof d);
    d.input = d.output = type_;
    return d;
  }

  // The weights keep the activations' spread from layer to layer.
  template <typename Desc>
  Buffer fill(Desc& d, Value x, size_t channels, size_t taps) const {
    const float deviation = 1 / std::sqrt(static_cast<float>(taps));
    Buffer weights = Buffer::random(dtype_, channels * taps, deviation);
    d.input = d.output = type_;
    d.weight_type = dtype_.type(deviation / 32);
    d.input_channels = x.channels;
    d.output_channels = channels;
    d.weights = weights.data();
    return weights;
  }

  template <typename Create, typename Desc>
  Value add_node(Create function, const Desc& desc, const std::string& kind,
                 std::initializer_list<Value> inputs, size_t stride, size_t channels) {
    const Value result{static_cast<uint32_t>(nodes_.size() + 1), inputs.begin()->side / stride,
                       channels};
    const std::string size = std::to_string(result.side);
    Owner& owner = owners_.emplace_back(
        Owner{create(function, desc), kind + " to " + size + "x" + size + "x", {}});
    owner.name += std::to_string(channels);
    for (const Value& input : inputs) owner.ids.push_back(input.id);
    owner.ids.push_back(result.id);
    nodes_.push_back({owner.op.get(), owner.name.c_str(), owner.ids.data(), inputs.size(),
                      &owner.ids.back(), 1});
    return result;
  }

  Dtype dtype_;
  convlet_type type_;
  std::deque<Owner> owners_;
  std::vector<convlet_graph_node> nodes_;
};

Value mobilenet_v2(Builder& net, Value x) {
  // Expansion, channels, blocks and the first block's stride.
  constexpr std::array<size_t, 4> kStages[] = {{1, 16, 1, 1}, {6, 24, 2, 2}, {6, 32, 3, 2},
                                               {6, 64, 4, 2}, {6, 96, 3, 1}, {6, 160, 3, 2},
                                               {6, 320, 1, 1}};
  x = net.convolve(x, 32, 3, 2, true);
  for (const auto& [expansion, channels, blocks, stride] : kStages) {
    for (size_t block = 0; block < blocks; ++block) {
      Value y = expansion == 1 ? x : net.convolve(x, expansion * x.channels, 1, 1, true);
      y = net.convolve(y, y.channels, 3, block == 0 ? stride : 1, true, y.channels);
      y = net.convolve(y, channels, 1, 1, false);
      x = block == 0 ? y : net.add(x, y, false);
    }
  }
  return net.convolve(x, 1280, 1, 1, true);
}

Value resnet_18(Builder& net, Value x) {
  x = net.max_pool(net.convolve(x, 64, 7, 2, true));
  for (const size_t channels : {64, 64, 128, 128, 256, 256, 512, 512}) {
    const size_t stride = channels / x.channels;
    const Value y = net.convolve(net.convolve(x, channels, 3, stride, true), channels, 3, 1, false);
    x = net.add(y, stride == 1 ? x : net.convolve(x, channels, 1, stride, false), true);
  }
  return x;
}

}  // namespace

Operator make_network(const std::string& name, const Dtype& dtype, convlet_graph_desc desc) {
  if (name != "mobilenetv2" && name != "resnet18") throw std::runtime_error("no network " + name);
  Builder net(dtype);
  return net.classify((name == "resnet18" ? resnet_18 : mobilenet_v2)(net, {0, 224, 3}), desc);
}

}  // namespace convlet::bench
