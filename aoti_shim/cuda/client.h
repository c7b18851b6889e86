// The core library's side of libaoti_cuda.so. It links nothing of NVIDIA's.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cuda/interface.h"

namespace aoti::shim::cuda {

inline constexpr std::string_view kLibraryFile = "libaoti_cuda.so";

// Loads the library on first use, after which tensors can be on CUDA devices. Throws kUnsupported
// if it is not installed, or if there is no driver or no device.
Library& LoadLibrary();

// Null until that has succeeded.
Library* LoadedLibrary() noexcept;

// Whether a model's import is one of CUDA's runtime functions, such as cudaMalloc.
bool IsRuntimeFunction(std::string_view name);

// That function of the runtime that the library uses, or null. A model does not name the runtime
// among its libraries: it counts on libtorch_cuda.so to bring it.
void* FindRuntimeFunction(const std::string& name);

// Makes a device the thread's current one for a scope. Index -1 keeps the current one.
class DeviceGuard {
 public:
  explicit DeviceGuard(int32_t index) { SetIndex(index); }
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard();

  void SetIndex(int32_t index);
  int32_t index() const { return index_; }
  Library& library() const { return library_; }

  // Waits for the work on the device's current stream.
  void WaitForStream() const { library_.Synchronize(library_.CurrentStream(index_)); }

 private:
  Library& library_ = LoadLibrary();
  int32_t index_ = -1;
  ContextHandle previous_ = nullptr;
};

// The same, and makes `stream` the current one on that device.
class StreamGuard {
 public:
  StreamGuard(Stream stream, int32_t index);
  StreamGuard(const StreamGuard&) = delete;
  StreamGuard& operator=(const StreamGuard&) = delete;
  ~StreamGuard();

 private:
  DeviceGuard device_;
  Stream previous_;
};

// Keeps the current stream's work in a scope after that of the last such scope, on any stream.
class InTurn {
 public:
  explicit InTurn(Fence& fence) : fence_(fence) { fence.Wait(); }
  InTurn(const InTurn&) = delete;
  InTurn& operator=(const InTurn&) = delete;
  ~InTurn() { fence_.Record(); }

 private:
  Fence& fence_;
};

// The index of the one CUDA device that all the defined tensors are on. Throws if there is none.
int32_t CommonDevice(std::initializer_list<const Tensor*> tensors);

// Uninitialised memory. `index` is as for DeviceGuard, and has no bearing on pinned memory.
Storage AllocateStorage(size_t nbytes, int32_t index, Memory memory,
                        StorageKind kind = StorageKind::kOwned);

}  // namespace aoti::shim::cuda
