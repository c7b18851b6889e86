/// @file
/// Moves tensors to and from a GPU; <aoti/c/transfer.h> gives the contracts.
///
///     const aoti::Tensor x = aoti::CopyTo(host_x, model.signature().device);
///     const aoti::Tensor y = aoti::CopyToHost(model.Run({x})[0]);
#pragma once

#include <aoti/c/transfer.h>
#include <aoti/model.h>
#include <aoti/tensor.h>

namespace aoti {

/// Copies `source` to `device`, after the work on `stream`; see aoti_tensor_copy.
inline Tensor CopyTo(const TensorView& source, DLDevice device, void* stream = nullptr) {
  DLManagedTensorVersioned* copy = nullptr;
  ThrowIfError(aoti_tensor_copy(&source.dlpack(), device, stream, &copy));
  return Tensor(copy);
}

/// Copies `source` to the CPU, after the work on `stream`.
inline Tensor CopyToHost(const TensorView& source, void* stream = nullptr) {
  return CopyTo(source, {kDLCPU, 0}, stream);
}

/// Waits for the work on one `stream` of `device`.
inline void Synchronize(DLDevice device, void* stream = nullptr) {
  ThrowIfError(aoti_synchronize(device, stream));
}

/// Waits for all of the work on `device`.
inline void SynchronizeDevice(DLDevice device) { ThrowIfError(aoti_synchronize_device(device)); }

}  // namespace aoti
