#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "aoti_runner/call_inputs.h"
#include "aoti_runner/entry_points.h"
#include "aoti_runner/program.h"
#include "aoti_runner/weights.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/link/private_library.h"

namespace aoti::runner {

// What a loaded library says about its inputs and outputs.
struct CallInterface {
  std::vector<std::string> argument_names;
  size_t num_outputs = 0;
  std::string in_spec;
  std::string out_spec;
};

struct NamedWeight {
  std::string name;  // PyTorch's: "encoder.0.weight".
  shim::Tensor tensor;
};

// A private copy of a model's code, with its own globals and activations, over
// weights that it shares. One thread at a time may use it.
class Instance {
 public:
  // Executes the model's constructors. Both arguments must outlive the instance.
  Instance(const Program& program, Weights& weights);

  CallInterface ReadInterface();
  const std::vector<NamedWeight>& weights() const { return weights_; }

  // The pool in whose scope to prepare inputs and to call Run.
  shim::MemoryPool& pool() { return *pool_; }
  CallInputs& inputs() { return inputs_; }

  // Takes the input handles. Fills `outputs`, which arrive null, with handles
  // that the caller owns, one of which may appear more than once. Whether or not
  // it throws, the caller deletes each handle that is left in either array.
  void Run(std::span<AtenTensorHandle> inputs, std::span<AtenTensorHandle> outputs,
           std::span<const int64_t> symbols);

 private:
  void* FindHook(std::string_view name);
  void CreateContainer(Weights& weights);
  void FoldConstants();
  // Throws the reason for a non-zero status.
  void Check(int32_t status);

  const Program& program_;
  shim::MemoryPool::Ptr pool_ = shim::MemoryPool::Create();
  CallInputs inputs_;
  // The library's std::cerr. It reports failures there, and must not print unasked.
  std::ostringstream log_;
  shim::PrivateLibrary library_;
  EntryPoints entry_;
  std::unique_ptr<void, int32_t (*)(void*)> container_;
  std::vector<NamedWeight> weights_;
};

}  // namespace aoti::runner
