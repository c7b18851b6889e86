#include "aoti_runner/model/graph_replay.h"

#include "aoti_runner/model/handle_array.h"
#include "aoti_runner/model/instance.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"

namespace aoti::runner {

using shim::Tensor;

void GraphReplay::Run(Instance& instance, std::span<AtenTensorHandle> outputs) {
  if (!last_run_) last_run_ = shim::cuda::LoadLibrary().NewFence();
  const shim::cuda::InTurn turn(*last_run_);
  const CallInputs& given = instance.inputs();
  for (size_t i = 0; i < given.size(); ++i) {
    const Tensor& input = given.passed(i);
    if (i == inputs_.size()) {
      inputs_.push_back(
          Tensor::EmptyStrided(input.dtype(), input.sizes(), input.strides(), input.device()));
    }
    shim::CopyElements(inputs_[i], input);
  }

  std::vector<Tensor> first_outputs;
  if (graph_) {
    graph_->Launch();
  } else {
    first_outputs = RunOnOwnInputs(instance, outputs.size());
    Capture(instance, outputs.size());
  }

  for (size_t i = 0; i < given.size(); ++i) {
    if (given.MayBeWritten(i)) shim::CopyElements(given.passed(i), inputs_[i]);
  }
  const std::vector<Tensor>& results = first_outputs.empty() ? outputs_ : first_outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (results[i].defined()) outputs[i] = shim::NewHandle(shim::Clone(results[i]));
  }
}

std::vector<Tensor> GraphReplay::RunOnOwnInputs(Instance& instance, size_t num_outputs) const {
  const HandleArray inputs(inputs_.size());
  const HandleArray outputs(num_outputs);
  for (size_t i = 0; i < inputs_.size(); ++i) inputs.span()[i] = shim::NewHandle(inputs_[i]);
  instance.Run(inputs.span(), outputs.span(), instance.inputs().symbols());
  std::vector<Tensor> results;
  for (AtenTensorHandle output : outputs.span()) {
    results.push_back(output != nullptr ? shim::Slot(output) : Tensor());
  }
  return results;
}

void GraphReplay::Capture(Instance& instance, size_t num_outputs) {
  // A capture cannot wait for the device, and so cannot empty the cache if memory runs out.
  shim::cuda::LoadLibrary().ReleaseCachedMemory();
  try {
    graph_ = shim::cuda::LoadLibrary().Capture(
        [&] { outputs_ = RunOnOwnInputs(instance, num_outputs); });
  } catch (const Error&) {
    outputs_.clear();
    RethrowWithContext("cannot capture it as a CUDA graph");
  }
}

}  // namespace aoti::runner
