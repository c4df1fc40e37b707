// A compiled subgraph, as ONNX Runtime runs it.
#pragma once

#include "plugin/ort.h"
#include "plugin/plans.h"
#include "plugin/threads.h"

namespace convlet::onnx {

// What the subgraphs of a session share.
struct Settings {
  const convlet_context* context;
  ThreadCount* threads;
  bool profile;
};

class Subgraph : public OrtNodeComputeInfo {
 public:
  // `fused` is the node that stands for `graph`, and gives the order of its inputs and outputs.
  Subgraph(const OrtGraph* graph, Ort::ConstNode fused, const Settings& settings);

 private:
  void run(Ort::KernelContext context);

  Settings settings_;
  std::unique_ptr<Plans> plans_;
};

}  // namespace convlet::onnx
