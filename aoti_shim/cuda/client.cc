#include "aoti_shim/cuda/client.h"

#include <atomic>
#include <cctype>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/kernel_library.h"
#include "aoti_shim/cuda/copy.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

constinit std::atomic<Library*> loaded_library{nullptr};

class CudaBackend final : public DeviceBackend {
 public:
  Storage Allocate(size_t nbytes, int32_t index) const override {
    return AllocateStorage(nbytes, index, Memory::kStreamOrdered);
  }

  void Copy(const Tensor& destination, const Tensor& source) const override {
    CopyWithDevice(destination, source);
  }
};

constinit const CudaBackend kBackend;

// Threads that race get the same library. A failure is not kept, as its cause may be mended.
[[gnu::noinline]] Library& OpenLibrary() {
  Library& library =
      OpenKernelLibrary<Library>(kLibraryFile, "aoti_cuda_library", kInterfaceVersion);
  library.Capabilities();
  SetCudaBackend(kBackend);
  loaded_library.store(&library, std::memory_order_release);
  return library;
}

}  // namespace

Library* LoadedLibrary() noexcept { return loaded_library.load(std::memory_order_acquire); }

Library& LoadLibrary() {
  Library* const library = LoadedLibrary();
  return library != nullptr ? *library : OpenLibrary();
}

bool IsRuntimeFunction(std::string_view name) {
  return name.size() > 4 && name.starts_with("cuda") && std::isupper(name[4]) != 0;
}

void* FindRuntimeFunction(const std::string& name) {
  return FindKernelSymbol(std::string(kLibraryFile), name);
}

void DeviceGuard::SetIndex(int32_t index) {
  const int32_t wanted = index == -1 ? library_.CurrentDevice() : index;
  ContextHandle previous = library_.EnterDevice(wanted);
  index_ = wanted;
  if (previous_ == nullptr) previous_ = previous;
}

DeviceGuard::~DeviceGuard() { library_.RestoreContext(previous_); }

StreamGuard::StreamGuard(Stream stream, int32_t index)
    : device_(index), previous_(device_.library().CurrentStream(device_.index())) {
  device_.library().SetCurrentStream(device_.index(), stream);
}

StreamGuard::~StreamGuard() {
  try {
    device_.library().SetCurrentStream(device_.index(), previous_);
  } catch (...) {
    device_.library().SetCurrentStream(device_.index(), nullptr);  // This cannot fail.
  }
}

int32_t CommonDevice(std::initializer_list<const Tensor*> tensors) {
  const Tensor& first = **tensors.begin();
  for (const Tensor* tensor : tensors) {
    if (!tensor->defined()) continue;
    if (tensor->device().type != DeviceType::kCuda) {
      Fail(ErrorCode::kInvalidArgument, "expected a CUDA tensor, got ", *tensor, " on ",
           tensor->device());
    }
    if (tensor->device() != first.device()) {
      Fail(ErrorCode::kInvalidArgument, "expected tensors on one device, got ", first, " on ",
           first.device(), " and ", *tensor, " on ", tensor->device());
    }
  }
  return first.device().index;
}

Storage AllocateStorage(size_t nbytes, int32_t index, Memory memory, StorageKind kind) {
  const DeviceGuard guard(index);
  const Device device =
      memory == Memory::kPinned ? Device() : Device{DeviceType::kCuda, guard.index()};
  const auto free = [](void* data, void* library) { static_cast<Library*>(library)->Free(data); };
  return {guard.library().Allocate(nbytes, memory), nbytes, device, kind, free, &guard.library()};
}

}  // namespace aoti::shim::cuda
