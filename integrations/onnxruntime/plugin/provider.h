// The execution provider of one session.
#pragma once

#include <memory>
#include <string>

#include "convlet.h"
#include "plugin/ort.h"
#include "plugin/subgraph.h"
#include "plugin/threads.h"

namespace convlet::onnx {

class Provider : public OrtEp {
 public:
  Provider(Ort::ConstSessionOptions options, const OrtLogger* logger);

 private:
  void claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims) const;
  void log(const std::string& line) const;

  Ort::Logger logger_;
  std::unique_ptr<convlet_context, void (*)(convlet_context*)> context_;
  ThreadCount threads_;
  Settings settings_;
};

}  // namespace convlet::onnx
