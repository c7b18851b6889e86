// Moves what the command reads and writes between the host and the model's device.
#pragma once

#include <aoti/c/model.h>
#include <aoti/tensor.h>
#include <aoti/transfer.h>

#include <cstddef>
#include <vector>

namespace aoti::cli {

// Takes host tensors in the signature's order.
inline std::vector<Tensor> PlaceInputs(const AotiSignature& signature, std::vector<Tensor> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DLDevice device = signature.inputs[i]->device;
    if (device.device_type != kDLCPU) inputs[i] = CopyTo(inputs[i], device);
  }
  return inputs;
}

// Also waits for the run, which is when a kernel's failure shows.
inline std::vector<Tensor> FetchOutputs(const AotiSignature& signature,
                                        std::vector<Tensor> outputs) {
  Synchronize(signature.device);
  for (Tensor& output : outputs) {
    if (output && output.device().device_type != kDLCPU) output = CopyToHost(output);
  }
  return outputs;
}

}  // namespace aoti::cli
