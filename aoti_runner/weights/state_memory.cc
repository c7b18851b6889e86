#include "aoti_runner/weights/state_memory.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <span>

#include "aoti_runner/weights/weight_memory.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/cuda/client.h"

namespace aoti::runner {
namespace {

using shim::Storage;

constexpr auto kKind = shim::StorageKind::kMutableWeight;
constexpr size_t kPageBytes = 4096;
constexpr size_t kLeastMappedBytes = 16 * kPageBytes;
constexpr std::align_val_t kAlignment{shim::MemoryPool::kAlignment};

bool IsZero(std::span<const std::byte> bytes) {
  return bytes.empty() || (bytes[0] == std::byte{0} &&
                           std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

Storage HostZeros(size_t size) {
  if (size >= kLeastMappedBytes) {
    const auto memory = std::make_shared<WeightMemory>(size, WeightMemory::Pages::kSmall);
    return {memory->bytes().data(), size, Device{}, kKind, memory};
  }
  return {std::memset(::operator new(size, kAlignment), 0, size), size, Device{}, kKind,
          [](void* data, void*) { ::operator delete(data, kAlignment); }};
}

}  // namespace

Storage CopyState(const Storage& source, Device device) {
  const size_t size = source.nbytes();
  Storage copy = shim::IsGpu(device) ? shim::cuda::AllocateStorage(
                                           size, device.index, shim::cuda::Memory::kLasting, kKind)
                                     : HostZeros(size);
  if (shim::IsGpu(device) || shim::IsGpu(source.device())) {
    const shim::cuda::DeviceGuard gpu((shim::IsGpu(device) ? device : source.device()).index);
    gpu.library().CopyBytes(copy.data(), source.data(), size, /*wait=*/true);
    return copy;
  }
  for (size_t at = 0; at < size; at += kPageBytes) {
    const std::span<const std::byte> page(source.data() + at, std::min(kPageBytes, size - at));
    if (!IsZero(page)) std::memcpy(copy.data() + at, page.data(), page.size());
  }
  return copy;
}

InitialState::InitialState(const Storage& source)
    : size_(source.nbytes()), bytes_(CopyState(source, Device{})) {
  if (IsZero({bytes_.data(), size_})) bytes_ = {};
}

Storage InitialState::NewCopy(Device device) const {
  if (bytes_) return CopyState(bytes_, device);
  return shim::IsGpu(device) ? CopyState(HostZeros(size_), device) : HostZeros(size_);
}

}  // namespace aoti::runner
