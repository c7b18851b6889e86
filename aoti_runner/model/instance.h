#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "aoti_runner/inputs/call_inputs.h"
#include "aoti_runner/model/entry_points.h"
#include "aoti_runner/model/graph_replay.h"
#include "aoti_runner/model/kernel_needs.h"
#include "aoti_runner/model/program.h"
#include "aoti_runner/weights/weights.h"
#include "aoti_shim/adapter/handle_tracker.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cuda/model_kernels.h"
#include "aoti_shim/link/private_library.h"

namespace aoti::runner {

// What a loaded library says about its inputs and outputs.
struct CallInterface {
  std::vector<std::string> argument_names;
  size_t num_outputs = 0;
  std::string in_spec;
  std::string out_spec;
};

// A private copy of a model's code, with its own globals and activations, over
// weights that it shares. One thread at a time may use it.
class Instance {
 public:
  // Executes the model's constructors. `program` must outlive the instance, which
  // holds on to the values of `weights`. If any is missing, every run fails.
  Instance(const Program& program, const Weights& weights);

  CallInterface ReadInterface();
  // The packaged weights, if this instance was the first to declare them.
  std::vector<Weight> TakeDiscoveredWeights() { return std::move(discovered_weights_); }

  // The pool in whose scope to prepare inputs and to call Run.
  shim::MemoryPool& pool() { return *pool_; }
  CallInputs& inputs() { return inputs_; }

  // What only an instance of a CUDA model has. Its Run needs GpuProgram::Enter around it.
  struct Gpu {
    shim::cuda::ModelKernels kernels;
    GraphReplay graph;
  };
  Gpu& gpu() { return *gpu_; }

  // Takes the input handles. Fills `outputs`, which arrive null, with handles
  // that the caller owns, one of which may appear more than once. Whether or not
  // it throws, the caller deletes each handle that is left in either array.
  void Run(std::span<AtenTensorHandle> inputs, std::span<AtenTensorHandle> outputs,
           std::span<const int64_t> symbols);

 private:
  struct DestroyContainer {
    void operator()(void* container) const noexcept;
    Instance* instance;
  };

  void SetUp(const Weights& weights);
  void CreateContainer(const Weights& weights);
  // The names that `get` gives to the constants that are not folded.
  std::vector<std::string> WeightNames(const EntryPoints::GetName& get);
  void SupplyAbsentWeights(const Weights& weights);
  void FoldConstants();
  // Throws the reason for a non-zero status.
  void Check(int32_t status);

  const Program& program_;
  shim::MemoryPool::Ptr pool_ = shim::MemoryPool::Create();
  CallInputs inputs_;
  std::unique_ptr<Gpu> gpu_;
  // The library's std::cerr. It reports failures there, and must not print unasked.
  std::ostringstream log_;
  shim::PrivateLibrary library_;
  KernelTeams teams_{program_.team_rules, library_};
  EntryPoints entry_;
  shim::HandleTracker setup_handles_;  // Those that the container borrows, owns or has lost.
  const void* packaged_weights_ = nullptr;
  std::unique_ptr<void, DestroyContainer> container_{nullptr, {this}};
  size_t num_weights_ = 0;
  std::vector<Weight> discovered_weights_;
  std::string missing_weights_;
};

}  // namespace aoti::runner
