// <aoti/c/transfer.h>, over the device back ends.

#include <aoti/c/transfer.h>

#include <algorithm>
#include <optional>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/cuda/client.h"

namespace aoti::runner {
namespace {

using shim::IsGpu;

Device ReadDevice(DLDevice device) {
  if (device.device_type == kDLCUDA && device.device_id == -1) {
    device.device_id = shim::cuda::LoadLibrary().CurrentDevice();
  }
  return shim::FromDLDevice(device);
}

shim::Tensor CopyTo(const shim::Tensor& source, Device device, void* stream) {
  const Device streamed = IsGpu(source.device()) ? source.device() : device;
  std::optional<shim::cuda::StreamGuard> on_stream;
  if (IsGpu(streamed)) on_stream.emplace(stream, streamed.index);

  const bool is_reversed =
      std::ranges::any_of(source.strides(), [](int64_t step) { return step < 0; });
  const shim::Dims strides = is_reversed ? shim::DenseStrides(source.sizes())
                                         : shim::DenseStridesLike(source.sizes(), source.strides());
  shim::Tensor copy = shim::Tensor::EmptyStrided(source.dtype(), source.sizes(), strides, device);
  shim::CopyElements(copy, source);
  if (IsGpu(device)) shim::cuda::DeviceGuard(device.index).WaitForStream();
  return copy;
}

}  // namespace
}  // namespace aoti::runner

using aoti::runner::CatchErrors;
using aoti::runner::ReadDevice;
using aoti::runner::Required;

AotiError* aoti_tensor_copy(const DLManagedTensorVersioned* source, DLDevice device, void* stream,
                            DLManagedTensorVersioned** copy) {
  return CatchErrors("cannot copy the tensor", [&] {
    *Required(copy, "copy") = nullptr;
    *copy = aoti::shim::ExportToDLPack(aoti::runner::CopyTo(
        aoti::shim::BorrowFromDLPack(*Required(source, "source")), ReadDevice(device), stream));
  });
}

AotiError* aoti_synchronize(DLDevice device, void* stream) {
  return CatchErrors("", [&] {
    if (!aoti::shim::IsGpu(ReadDevice(device))) return;
    aoti::shim::cuda::DeviceGuard(device.device_id).library().Synchronize(stream);
  });
}

AotiError* aoti_synchronize_device(DLDevice device) {
  return CatchErrors("", [&] {
    if (!aoti::shim::IsGpu(ReadDevice(device))) return;
    aoti::shim::cuda::DeviceGuard(device.device_id).library().SynchronizeDevice();
  });
}
