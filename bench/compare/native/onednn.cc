// oneDNN's primitives behind a few C functions, with every reorder outside the timed loop.
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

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

class Primitive {
 public:
  virtual ~Primitive() = default;

  void run(int count) {
    for (int i = 0; i < count; ++i) primitive_.execute(stream_, arguments_);
    stream_.wait();
  }

  void copy_out(void* nhwc) { reorder(arguments_[DNNL_ARG_DST], memory(output_, engine(), nhwc)); }

  [[nodiscard]] const char* name() const { return plan_.impl_info_str(); }

 protected:
  void reorder(memory from, memory to) {
    dnnl::reorder(from, to).execute(stream_, from, to);
    stream_.wait();
  }

  void copy_in(int argument, const memory::desc& given, void* data, const memory::desc& wanted) {
    arguments_[argument] = memory(wanted, engine());
    reorder(memory(given, engine(), data), arguments_[argument]);
  }

  void adopt(const dnnl::primitive_desc_base& plan) {
    plan_ = plan;
    primitive_ = dnnl::primitive(plan.get());
    arguments_[DNNL_ARG_DST] = memory(plan.dst_desc(0), engine());
    arguments_[DNNL_ARG_SCRATCHPAD] = memory(plan.scratchpad_desc(), engine());
  }

  memory::desc output_;

 private:
  dnnl::stream stream_{engine()};
  dnnl::primitive_desc_base plan_;
  dnnl::primitive primitive_;
  std::unordered_map<int, memory> arguments_;
};

class Convolution : public Primitive {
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
    const dnnl::convolution_forward::primitive_desc plan(
        engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_auto,
        p.any_layout != 0 ? any(input) : input, any(weights), per_channel,
        p.any_layout != 0 ? any(output_) : output_, pair(p.stride),
        {p.dilation[0] - 1, p.dilation[1] - 1}, pair(p.pad_before), pair(p.pad_after), attributes);
    adopt(plan);

    copy_in(DNNL_ARG_SRC, input, p.input, plan.src_desc());
    copy_in(DNNL_ARG_WEIGHTS, weights, p.weights, plan.weights_desc());
    copy_in(DNNL_ARG_BIAS, per_channel, p.bias, plan.bias_desc());
  }
};

// Mirrored in sides/onednn.py. Dimensions are in oneDNN's order, and strides give the layout.
struct Tensor {
  int64_t type, rank, dims[4], strides[4];
  void* data;

  [[nodiscard]] memory::desc desc() const {
    return {
        {dims, dims + rank}, static_cast<DataType>(type), memory::dims(strides, strides + rank)};
  }
};

struct OperationProblem {
  enum Kind : int64_t { kPooling, kSoftmax, kUnary, kResize, kConcatenate, kReorder } kind;
  int64_t algorithm, axis, kernel[2], stride[2], pad[2];
  double alpha, beta;
  int64_t input_count;
  Tensor output, inputs[4];
};

class Operation : public Primitive {
 public:
  explicit Operation(const OperationProblem& p) {
    output_ = p.output.desc();
    std::vector<memory::desc> inputs;
    for (int i = 0; i < p.input_count; ++i) {
      inputs.push_back(p.inputs[i].desc());
      const int argument =
          p.kind == OperationProblem::kConcatenate ? DNNL_ARG_MULTIPLE_SRC + i : DNNL_ARG_SRC;
      copy_in(argument, inputs[i], p.inputs[i].data, inputs[i]);
    }
    adopt(plan(p, inputs));
  }

 private:
  dnnl::primitive_desc_base plan(const OperationProblem& p,
                                 const std::vector<memory::desc>& inputs) const {
    const auto algorithm = static_cast<dnnl::algorithm>(p.algorithm);
    const auto inference = dnnl::prop_kind::forward_inference;
    const auto axis = static_cast<int>(p.axis);
    switch (p.kind) {
      case OperationProblem::kPooling:
        return dnnl::pooling_forward::primitive_desc(engine(), inference, algorithm, inputs[0],
                                                     output_, pair(p.stride), pair(p.kernel),
                                                     {0, 0}, pair(p.pad), pair(p.pad));
      case OperationProblem::kSoftmax:
        return dnnl::softmax_forward::primitive_desc(
            engine(), inference, dnnl::algorithm::softmax_accurate, inputs[0], output_, axis);
      case OperationProblem::kUnary:
        return dnnl::eltwise_forward::primitive_desc(engine(), inference, algorithm, inputs[0],
                                                     output_, static_cast<float>(p.alpha),
                                                     static_cast<float>(p.beta));
      case OperationProblem::kResize:
        return dnnl::resampling_forward::primitive_desc(engine(), inference, algorithm, inputs[0],
                                                        output_);
      case OperationProblem::kConcatenate:
        return dnnl::concat::primitive_desc(engine(), output_, axis, inputs);
      default:
        return dnnl::reorder::primitive_desc(engine(), inputs[0], engine(), output_);
    }
  }
};

// Null if oneDNN has no implementation.
template <class Kind, class KindProblem>
Primitive* create(const void* problem) {
  try {
    return std::make_unique<Kind>(*static_cast<const KindProblem*>(problem)).release();
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_unimplemented) return nullptr;
    throw;
  }
}

}  // namespace

extern "C" {

void* create_convolution(const void* problem) { return create<Convolution, Problem>(problem); }
void* create_operation(const void* problem) { return create<Operation, OperationProblem>(problem); }

void run_primitive(void* self, int count) { static_cast<Primitive*>(self)->run(count); }
void read_output(void* self, void* nhwc) { static_cast<Primitive*>(self)->copy_out(nhwc); }
const char* implementation(void* self) { return static_cast<Primitive*>(self)->name(); }
void destroy_primitive(void* self) { delete static_cast<Primitive*>(self); }

}  // extern "C"
