#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "aoti_runner/inputs/call_inputs.h"
#include "aoti_runner/model/entry_points.h"
#include "aoti_runner/model/graph_replay.h"
#include "aoti_runner/model/kernel_needs.h"
#include "aoti_runner/model/program.h"
#include "aoti_runner/model/state_binding.h"
#include "aoti_runner/weights/weight_binder.h"
#include "aoti_runner/weights/weight_loader.h"
#include "aoti_runner/weights/weights.h"
#include "aoti_shim/adapter/handle_tracker.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cuda/model_kernels.h"
#include "aoti_shim/link/private_library.h"
#include "aoti_shim/threads/interruption.h"
#include "base/fail.h"
#include "base/function_ref.h"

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
  // The first one declares the packaged weights to `loader`. It needs FoldConstants before it runs.
  Instance(const Program& program, WeightLoader& loader);
  void FoldConstants();

  CallInterface ReadInterface();
  std::vector<std::string> WeightNames() { return Names(entry_.constant_fqn); }
  const StateBinding& state_binding() const { return state_binding_; }

  // The pool in whose scope to prepare inputs and to call Run.
  shim::MemoryPool& pool() { return *pool_; }
  CallInputs& inputs() { return inputs_; }

  // What only an instance of a CUDA model has. Its Run needs GpuProgram::Enter around it.
  struct Gpu {
    shim::cuda::ModelKernels kernels;
    GraphReplay graph;
  };
  Gpu& gpu() { return *gpu_; }

  // Throws if some have not been given.
  void RequireWeights() const {
    if (!missing_weights_.empty()) Fail(ErrorCode::kInvalidArgument, missing_weights_);
  }

  // What may stop its runs from now on, or null.
  void set_interruption(shim::Interruption* interruption) { interruption_ = interruption; }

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

  explicit Instance(const Program& program);

  // Calls `body` as the model's own set-up must be called.
  void SettingUp(FunctionRef<void()> body);
  // `weights` gives the model's own, all of which it has once the container exists.
  void Create(WeightBinder::Supply supply, FunctionRef<std::span<const Weight>()> weights);
  // Returns how many weights the model declared.
  size_t CreateContainer(WeightBinder::Supply supply);
  // The numbers of the constants that are not folded, and the names that `get` gives to those.
  std::vector<size_t> UnfoldedConstants();
  std::vector<std::string> Names(const EntryPoints::GetName& get);
  void HandOver(std::span<const Weight> weights);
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
  std::unique_ptr<void, DestroyContainer> container_{nullptr, {this}};
  size_t num_weights_ = 0;
  StateBinding state_binding_;
  shim::Interruption* interruption_ = nullptr;
  std::string missing_weights_;
};

}  // namespace aoti::runner
