// The state behind the double: GPUs that are made of host memory.
//
// It is as unforgiving as CUDA may be. Work runs as late as it can, when something waits for it.
// Device memory starts full of NaNs, and the host crashes if it touches any.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)

namespace aoti::fake {

using Work = std::function<void()>;

// What a test may change. Each starts from the environment variable that is named.
struct Machine {
  bool has_driver = true;           // FAKE_CUDA_DRIVER
  int devices = 2;                  // FAKE_CUDA_DEVICES
  int capability = 90;              // FAKE_CUDA_CAPABILITY
  size_t memory = size_t{8} << 30;  // FAKE_CUDA_MEMORY, in bytes for each device.
  int64_t cudnn_version = 92000;
  int64_t first_engine = 0;       // The number of the engine that cuDNN suggests first.
  bool has_bias_epilogue = true;  // Whether cuBLASLt finds an algorithm.
  cudaError_t fault =
      cudaSuccess;  // What each wait and launch returns, as after a kernel has crashed.
};

// What a test may read.
struct Records {
  int64_t allocations = 0;
  int64_t modules = 0;  // That are loaded now.
  int64_t plans = 0;    // That cuBLASLt and cuDNN have been asked for.
  int64_t graph_launches = 0;
  int64_t waits = 0;
  bool used_tf32 = false;  // By the last product or convolution.
  const void* blas_workspace = nullptr;
  const void* lt_workspace = nullptr;
};

struct Stream {
  int device = 0;
  uint64_t id = 0;
  std::deque<Work> queue;
  uint64_t finished = 0;  // How much work has left the queue.
  std::optional<std::vector<Work>> captured;
  bool capture_failed = false;
};

// A point in a stream's work.
struct Mark {
  bool is_reached() const { return stream == nullptr || stream->finished >= position; }

  Stream* stream = nullptr;
  uint64_t position = 0;
};

class Gpu {
 public:
  // The only one, which the calling thread has to itself for as long as the result lasts.
  class Access {
   public:
    Access();
    Gpu* operator->() const { return gpu_; }

   private:
    Gpu* gpu_;
    std::unique_lock<std::recursive_mutex> lock_;
  };

  // The calling thread's device. It has none, and no context, until a call needs one.
  static std::optional<int>& ThreadDevice();
  static int UseDevice();
  // A context that the calling thread has made current in place of its device's primary one.
  static void*& OwnContext();

  // Null if the device is full.
  void* Allocate(size_t bytes);
  bool Free(void* memory);
  size_t BytesInUse(int device) const;
  // The device that holds all these bytes in one allocation, if any does.
  std::optional<int> DeviceOf(const void* memory, size_t bytes = 1) const;

  cudaStream_t NewStream();
  Stream& StreamOf(cudaStream_t handle);

  cudaError_t Enqueue(cudaStream_t handle, Work work);
  Mark MarkNow(cudaStream_t handle);
  void RunUntil(Mark mark);
  cudaError_t Synchronize(cudaStream_t handle);
  cudaError_t SynchronizeDevice(int device);

  Machine machine;
  Records records;

 private:
  struct Allocation {
    size_t bytes;
    int device;
  };

  Gpu();
  // Runs `work` with device memory open to it.
  void Expose(const Work& work);

  std::recursive_mutex mutex_;
  std::byte* arena_;
  size_t arena_used_ = 0;
  int exposures_ = 0;
  std::map<const std::byte*, Allocation> allocations_;
  std::deque<Stream> streams_;
  std::map<int, Stream*> default_streams_;
};

inline Gpu::Access TheGpu() { return {}; }

// Ends the test for a call that CUDA would answer with a crash or with wrong numbers.
void Demand(bool condition, const char* rule);

}  // namespace aoti::fake

#pragma GCC visibility pop
