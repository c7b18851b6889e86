// Moves tensors to and from a GPU; <aoti/c/transfer.h> gives the contracts.
//
//   const aoti::Tensor x = aoti::CopyTo(host_x, model.signature().device);
//   const aoti::Tensor y = aoti::CopyToHost(model.Run({x})[0]);
#pragma once

#include <aoti/c/transfer.h>
#include <aoti/model.h>
#include <aoti/tensor.h>

namespace aoti {

inline Tensor CopyTo(const TensorView& source, DLDevice device, void* stream = nullptr) {
  DLManagedTensorVersioned* copy = nullptr;
  ThrowIfError(aoti_tensor_copy(&source.dlpack(), device, stream, &copy));
  return Tensor(copy);
}

inline Tensor CopyToHost(const TensorView& source, void* stream = nullptr) {
  return CopyTo(source, {kDLCPU, 0}, stream);
}

inline void Synchronize(DLDevice device, void* stream = nullptr) {
  ThrowIfError(aoti_synchronize(device, stream));
}

inline void SynchronizeDevice(DLDevice device) { ThrowIfError(aoti_synchronize_device(device)); }

}  // namespace aoti
