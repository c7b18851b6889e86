// Devices, and each thread's current device and streams. interface.h gives the contracts.
#pragma once

#include <cuda_runtime_api.h>

#include <compare>
#include <cstdint>
#include <vector>

namespace aoti::shim::cuda {

// Names a stream for the life of the process. A handle cannot: CUDA gives that of a destroyed
// stream, whose work may still be running, to the next one.
struct StreamKey {
  friend auto operator<=>(const StreamKey&, const StreamKey&) = default;

  int32_t device = -1;
  uint64_t id = 0;
};

struct KnownStream {
  cudaStream_t handle = nullptr;
  StreamKey key;
};

std::vector<int32_t> Capabilities();
int32_t CapabilityOf(int32_t device);

int32_t CurrentDevice();
void* EnterDevice(int32_t device);
void RestoreContext(void* context) noexcept;

// The stream that the thread has chosen for the current device.
KnownStream CurrentStream();
KnownStream CurrentStream(int32_t device);
// Throws if the stream is another device's, or is being captured by someone else.
void SetCurrentStream(int32_t device, cudaStream_t stream);
void SetCurrentStream(const KnownStream& stream) noexcept;
KnownStream Identify(int32_t device, cudaStream_t stream);

cudaStream_t PooledStream(bool high_priority);

// A function of the driver, which this library does not link: it must load where there is none.
void* FindDriverFunction(const char* name);

// Makes a device current for a scope, where nothing may throw.
class OnDevice {
 public:
  explicit OnDevice(int32_t device) noexcept;
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();

 private:
  void* previous_ = nullptr;
};

}  // namespace aoti::shim::cuda
