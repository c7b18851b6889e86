#pragma once

#include <memory>
#include <span>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cuda/interface.h"

namespace aoti::runner {

class Instance;

// Runs one instance as a CUDA graph: a run is then one launch, however many kernels it has.
//
// A graph reads and writes fixed addresses, so inputs are copied in and outputs are copied out.
// The first run is an ordinary one, which loads kernels and makes plans, and is then captured.
class GraphReplay {
 public:
  // As Instance::Run, on the inputs that are bound, and on the current stream.
  void Run(Instance& instance, std::span<AtenTensorHandle> outputs);

 private:
  std::vector<shim::Tensor> RunOnOwnInputs(Instance& instance, size_t num_outputs) const;
  void Capture(Instance& instance, size_t num_outputs);

  std::unique_ptr<shim::cuda::Fence> last_run_;  // The next may be on another stream.
  std::vector<shim::Tensor> inputs_;
  std::vector<shim::Tensor> outputs_;
  std::unique_ptr<shim::cuda::Graph> graph_;
};

}  // namespace aoti::runner
