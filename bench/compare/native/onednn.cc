// A oneDNN convolution behind a few C functions, with every reorder outside the timed loop.
#include <cstdint>
#include <memory>
#include <unordered_map>

#include <oneapi/dnnl/dnnl.hpp>

namespace {

using dnnl::memory;
using DataType = memory::data_type;
using Tag = memory::format_tag;

// Mirrored in sides/onednn.py. Pairs are height and width.
struct Problem {
  int64_t batch, groups, input_channels, output_channels;
  int64_t image[2], output[2], kernel[2], stride[2], dilation[2], pad_before[2], pad_after[2];
  int64_t any_layout;  // oneDNN chooses the activations' layout, else NHWC
  void* input;         // NHWC: f32, or u8 with `scales`
  void* weights;       // OHWI: f32, or s8 with `scales`
  void* bias;          // f32, in the output's units
  void* scales;        // from accumulator to s8 output, for each channel; or null
};

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

memory::dims pair(const int64_t* values) { return {values[0], values[1]}; }

class Convolution {
 public:
  explicit Convolution(const Problem& p) {
    const bool quantized = p.scales != nullptr;
    const auto type = [&](DataType integer) { return quantized ? integer : DataType::f32; };
    const memory::desc input({p.batch, p.input_channels, p.image[0], p.image[1]},
                             type(DataType::u8), Tag::nhwc);
    output_ = memory::desc({p.batch, p.output_channels, p.output[0], p.output[1]},
                           type(DataType::s8), Tag::nhwc);
    const bool grouped = p.groups > 1;
    memory::dims weight_dims{p.output_channels / p.groups, p.input_channels / p.groups, p.kernel[0],
                             p.kernel[1]};
    if (grouped) weight_dims.insert(weight_dims.begin(), p.groups);
    const memory::desc weights(weight_dims, type(DataType::s8), grouped ? Tag::gohwi : Tag::ohwi);
    const memory::desc per_channel({p.output_channels}, DataType::f32, Tag::x);

    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    if (quantized) {
      attributes.set_scales_mask(DNNL_ARG_WEIGHTS, grouped ? 0b11 : 0b1);
      copy_in(DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, per_channel, p.scales, per_channel);
    }
    const auto any = [](const memory::desc& d) {
      return memory::desc(d.get_dims(), d.get_data_type(), Tag::any);
    };
    plan_ = dnnl::convolution_forward::primitive_desc(
        engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_auto,
        p.any_layout != 0 ? any(input) : input, any(weights), per_channel,
        p.any_layout != 0 ? any(output_) : output_, pair(p.stride),
        {p.dilation[0] - 1, p.dilation[1] - 1}, pair(p.pad_before), pair(p.pad_after), attributes);
    primitive_ = dnnl::convolution_forward(plan_);

    copy_in(DNNL_ARG_SRC, input, p.input, plan_.src_desc());
    copy_in(DNNL_ARG_WEIGHTS, weights, p.weights, plan_.weights_desc());
    copy_in(DNNL_ARG_BIAS, per_channel, p.bias, plan_.bias_desc());
    arguments_[DNNL_ARG_DST] = memory(plan_.dst_desc(), engine());
    arguments_[DNNL_ARG_SCRATCHPAD] = memory(plan_.scratchpad_desc(), engine());
  }

  void run(int count) {
    for (int i = 0; i < count; ++i) primitive_.execute(stream_, arguments_);
    stream_.wait();
  }

  void copy_out(void* nhwc) { reorder(arguments_[DNNL_ARG_DST], memory(output_, engine(), nhwc)); }

  [[nodiscard]] const char* name() const { return plan_.impl_info_str(); }

 private:
  void reorder(memory from, memory to) {
    dnnl::reorder(from, to).execute(stream_, from, to);
    stream_.wait();
  }

  void copy_in(int argument, const memory::desc& given, void* data, const memory::desc& wanted) {
    arguments_[argument] = memory(wanted, engine());
    reorder(memory(given, engine(), data), arguments_[argument]);
  }

  dnnl::stream stream_{engine()};
  memory::desc output_;
  dnnl::convolution_forward::primitive_desc plan_;
  dnnl::convolution_forward primitive_;
  std::unordered_map<int, memory> arguments_;
};

}  // namespace

extern "C" {

// Null if oneDNN has no implementation.
void* create_convolution(const void* problem) {
  try {
    return std::make_unique<Convolution>(*static_cast<const Problem*>(problem)).release();
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_unimplemented) return nullptr;
    throw;
  }
}

void run_convolution(void* self, int count) { static_cast<Convolution*>(self)->run(count); }
void read_output(void* self, void* nhwc) { static_cast<Convolution*>(self)->copy_out(nhwc); }
const char* implementation(void* self) { return static_cast<Convolution*>(self)->name(); }
void destroy_convolution(void* self) { delete static_cast<Convolution*>(self); }

}  // extern "C"
