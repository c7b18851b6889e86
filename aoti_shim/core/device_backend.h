// What the shim needs from each kind of device.
#pragma once

#include <aoti/device.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "aoti_shim/core/storage.h"

namespace aoti {
// Appends "cpu" or "cuda:1".
void Append(std::string& out, Device device);
}  // namespace aoti

namespace aoti::shim {

class Tensor;

constexpr bool IsGpu(Device device) { return device.type == DeviceType::kCuda; }

// Implementations are thread-safe. One that has streams orders its work on the
// calling thread's current stream.
class DeviceBackend {
 public:
  virtual ~DeviceBackend() = default;

  // Uninitialised memory, aligned to at least 64 bytes. Index -1 is the current device.
  virtual Storage Allocate(size_t nbytes, int32_t index) const = 0;

  // Copies between tensors of equal sizes, converting the dtype. One of them is
  // on this device, and the other is there too or on the CPU.
  virtual void Copy(const Tensor& destination, const Tensor& source) const = 0;
};

// Throws kUnsupported for a device that has no back end.
const DeviceBackend& BackendFor(DeviceType type);

// Copies with whichever back end can. The tensors have equal sizes and do not overlap, and either
// may be one that BorrowFromDLPack gave.
void CopyElements(const Tensor& destination, const Tensor& source);

// CUDA has none until this is called. `backend` must last as long as the process.
void SetCudaBackend(const DeviceBackend& backend) noexcept;

// Parses "cpu" or "cuda:1". Throws kInvalidArgument.
Device ParseDevice(std::string_view text);

}  // namespace aoti::shim
