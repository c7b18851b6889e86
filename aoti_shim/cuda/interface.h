// What libaoti_cuda.so offers the core library, which sees none of CUDA's headers.
//
// The two are built together, so C++ types and aoti::Error cross between them. Each thread has a
// current device, and a current stream on each device. Calls apply to those, and most return once
// their work is enqueued. Every method of Library is thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "aoti_shim/cuda/jobs.h"
#include "aoti_shim/cuda/problems.h"

namespace aoti::shim::cuda {

// Raise this with every change to this file, problems.h or jobs.h.
inline constexpr int32_t kInterfaceVersion = 2;

using Stream = void*;  // A cudaStream_t. Null is the default stream.

using ContextHandle = void*;  // A CUcontext.

enum class Memory : uint8_t {
  // For use on the current stream. Once freed, it serves that stream again at once, and others
  // when the work that was enqueued by then is over.
  kStreamOrdered,
  // For use on any stream. Freeing it waits for the device.
  kLasting,
  // Page-locked host memory, on which no work may be pending when it is freed.
  kPinned,
};

struct RunOptions {
  bool allow_tf32 = false;
  bool share_workspace = false;  // Between cuBLAS and cuBLASLt.
};

// Orders the work of different streams.
class Fence {
 public:
  virtual ~Fence() = default;

  // Makes the current stream wait for the work before the latest Record.
  virtual void Wait() = 0;
  virtual void Record() noexcept = 0;
};

// Recorded work. It keeps for itself all the memory that was allocated as it was captured.
class Graph {
 public:
  virtual ~Graph() = default;

  virtual void Launch() = 0;
};

// A graph that a model records for itself, on the current stream, from now until End.
class ModelGraph : public Graph {
 public:
  // On the thread that began it.
  virtual void End() = 0;
};

// A loaded kernel binary. Destroying it waits for the device.
class Module {
 public:
  virtual ~Module() = default;

  virtual void* handle() const = 0;  // A CUmodule.
};

class Library {
 public:
  // The compute capability of each device, as 86 for 8.6. Throws kUnsupported, with the remedy,
  // if there is no driver or no device.
  virtual std::vector<int32_t> Capabilities() = 0;

  virtual int32_t CurrentDevice() = 0;
  // Makes the device's primary context current, which the driver's calls need. Returns the context
  // to go back to, or null if the thread had that one or none.
  virtual ContextHandle EnterDevice(int32_t device) = 0;
  virtual void RestoreContext(ContextHandle context) noexcept = 0;

  virtual Stream CurrentStream(int32_t device) = 0;
  virtual void SetCurrentStream(int32_t device, Stream stream) = 0;
  // One of a few streams that last as long as the process.
  virtual Stream PooledStream(bool high_priority) = 0;

  // These wait, and throw for any kernel that has failed meanwhile.
  virtual void Synchronize(Stream stream) = 0;
  virtual void SynchronizeDevice() = 0;

  // Calls `body`, whose operators share the options, and one set of handles and workspaces.
  virtual void Run(const RunOptions& options, const std::function<void()>& body) = 0;
  // Records the work that `body` enqueues, and does none of it. Throws if `body` waits.
  virtual std::unique_ptr<Graph> Capture(const std::function<void()>& body) = 0;
  virtual std::unique_ptr<ModelGraph> BeginCapture() = 0;
  virtual std::unique_ptr<Fence> NewFence() = 0;
  virtual std::unique_ptr<Module> LoadModule(const void* image) = 0;

  // Aligned to 256 bytes. Null for no bytes. Throws kOutOfMemory.
  virtual void* Allocate(size_t bytes, Memory kind) = 0;
  // Takes null, or what Allocate returned, whatever the current device is.
  virtual void Free(void* memory) noexcept = 0;
  // Waits for the device, and gives back the memory that is cached for it.
  virtual void ReleaseCachedMemory() noexcept = 0;

  // Between any two kinds of memory. With `wait`, it returns when the copy is complete.
  virtual void CopyBytes(void* destination, const void* source, size_t bytes, bool wait) = 0;
  virtual void CopyElements(const ElementCopy& copy) = 0;

  virtual void Multiply(const Product& product) = 0;
  // Adds `bias`, of m elements, to each column of one product whose beta is 0. Returns false,
  // having done nothing, if cuBLASLt has no algorithm for that. It also takes factors of 8 bits,
  // whose `bias` is null.
  virtual bool MultiplyWithBias(const Product& product, const void* bias) = 0;
  virtual void Convolve(const ConvolutionProblem& problem) = 0;
  virtual void Attend(const AttentionProblem& problem) = 0;
  virtual void Sort(const SortProblem& problem) = 0;
  virtual void Scan(const ScanProblem& problem) = 0;
  virtual void Enqueue(const Job& job) = 0;

  // A cublasHandle_t on the current stream, for use until the Run ends. Throws outside one.
  virtual void* LendBlasHandle() = 0;
  // CUDA's text for a cudaError_t.
  virtual const char* DescribeError(int32_t status) = 0;

 protected:
  ~Library() = default;
};

}  // namespace aoti::shim::cuda

// The library's only symbol. Returns null unless `version` is its kInterfaceVersion.
extern "C" [[gnu::visibility("default")]] aoti::shim::cuda::Library* aoti_cuda_library(
    int32_t version);
