#pragma once

#include <cudnn.h>

#include <cstdint>
#include <optional>

#include "aoti_shim/cuda/interface.h"
#include "aoti_shim/cuda/library/devices.h"
#include "aoti_shim/cuda/library/dnn_graph.h"
#include "aoti_shim/cuda/library/owned.h"
#include "aoti_shim/cuda/library/plan_cache.h"

namespace aoti::shim::cuda {

// Convolutions on one device, for one thread at a time. Each runs on the first engine that cuDNN's
// heuristics suggest and that works, as in PyTorch without `cudnn.benchmark`.
class Dnn {
 public:
  void Convolve(const ConvolutionProblem& problem, const RunOptions& options);

 private:
  struct Engine {
    Descriptor configuration;
    Descriptor plan;
    int64_t workspace_bytes = 0;
  };
  struct Plan {
    ConvolutionOperation operation;
    Descriptor graph;
    std::optional<Engine> engine;  // Chosen by running it.
  };

  Plan MakePlan(const ConvolutionProblem& problem) const;
  Engine RunOnBestEngine(const Descriptor& graph, const ConvolutionProblem& problem,
                         const RunOptions& options) const;
  Engine Build(Descriptor configuration) const;
  void Execute(const Engine& engine, const ConvolutionProblem& problem) const;

  Owned<cudnnHandle_t, cudnnDestroy> handle_;
  std::optional<StreamKey> stream_;
  PlanCache<Plan> plans_;
};

}  // namespace aoti::shim::cuda
