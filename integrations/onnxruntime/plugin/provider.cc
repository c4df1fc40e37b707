#include "plugin/provider.h"

#include <charconv>
#include <map>
#include <string>
#include <vector>

#include "lowering/compiler.h"
#include "model/partition.h"
#include "plugin/read_model.h"

namespace convlet::onnx {
namespace {

// ONNX Runtime files a provider's options among the session's.
std::string option(Ort::ConstSessionOptions options, const std::string& name) {
  return options.GetConfigEntryOrDefault(("ep.convlet." + name).c_str(), "");
}

// 0 if it is not set.
size_t number_option(Ort::ConstSessionOptions options, const std::string& name, size_t most) {
  const std::string text = option(options, name);
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  require(text.empty() || (error == std::errc() && *end == '\0' && number <= most),
          "the option " + name + " is '" + text + "'; expected 0 to " + std::to_string(most));
  return number;
}

convlet_context* create_context(const std::string& max_isa) {
  auto desc = defaults(convlet_init_context_desc);
  if (!max_isa.empty()) desc.max_isa = max_isa.c_str();
  convlet_context* context = nullptr;
  check(convlet_create_context(&desc, &context));
  return context;
}

}  // namespace

Provider::Provider(Ort::ConstSessionOptions options, const OrtLogger* logger)
    : OrtEp{},
      logger_(logger),
      context_(create_context(option(options, "max_isa")), convlet_destroy_context),
      threads_(number_option(options, "threads", 4096)),
      settings_{context_.get(), &threads_, number_option(options, "profile", 1) != 0} {
  ort_version_supported = kApiVersion;
  GetName = [](const OrtEp*) noexcept { return +kProviderName; };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
    return guarded([&] { static_cast<Provider*>(self)->claim(graph, claims); });
  };
  Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused, size_t count,
               OrtNodeComputeInfo** compiled, OrtNode** /*context_nodes*/) noexcept {
    return guarded([&] {
      std::vector<std::unique_ptr<Subgraph>> subgraphs(count);
      for (size_t i = 0; i < count; ++i) {
        subgraphs[i] = std::make_unique<Subgraph>(graphs[i], Ort::ConstNode(fused[i]),
                                                  static_cast<Provider*>(self)->settings_);
      }
      for (size_t i = 0; i < count; ++i) compiled[i] = subgraphs[i].release();
    });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** compiled, size_t count) noexcept {
    for (size_t i = 0; i < count; ++i) delete static_cast<Subgraph*>(compiled[i]);
  };
}

void Provider::claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims) const {
  // ONNX Runtime 1.24 gives the claims of different graphs the same name, and then fails.
  if (const Ort::ConstNode parent = Ort::ConstGraph(graph).GetParentNode(); parent != nullptr) {
    log("Convlet leaves the body of " + parent.GetOperatorType() + " '" + parent.GetName() + "'");
    return;
  }
  Model model;
  read_model(graph, model);
  const Selection selection = select_layers(model, context_.get());

  std::map<const Node*, const OrtNode*> sources;
  for (const Ort::ConstNode& source : Ort::ConstGraph(graph).GetNodes()) {
    const Node& node = model.nodes[sources.size()];
    sources[&node] = source;
    if (const auto left = selection.reasons.find(&node); left != selection.reasons.end()) {
      log("Convlet leaves " + node.label() + ": " + left->second);
    }
  }

  const OrtNodeFusionOptions options{kApiVersion, /*drop_constant_initializers=*/true};
  for (const std::vector<const Node*>& subgraph : partition(model, selection.layers)) {
    std::vector<const OrtNode*> nodes;
    nodes.reserve(subgraph.size());
    for (const Node* node : subgraph) nodes.push_back(sources[node]);
    Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(claims, nodes.data(),
                                                                        nodes.size(), &options));
    log("Convlet claims a subgraph of " + std::to_string(nodes.size()) + " nodes");
  }
}

void Provider::log(const std::string& line) const {
  ORT_CXX_LOG(logger_, ORT_LOGGING_LEVEL_VERBOSE, line.c_str());
}

}  // namespace convlet::onnx
