// Waiting for a device, on any thread, ruins each capture that is under way on it. These keep the
// library's own waits and captures apart.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>
#include <shared_mutex>

#include "aoti_shim/cuda/library/devices.h"

namespace aoti::shim::cuda {

// Held by a thread for as long as it captures.
class CaptureScope {
 public:
  explicit CaptureScope(const KnownStream& stream);
  CaptureScope(const CaptureScope&) = delete;
  CaptureScope& operator=(const CaptureScope&) = delete;
  ~CaptureScope();

  // The stream that this thread is capturing, or null.
  static const KnownStream* Current() noexcept;

 private:
  std::shared_lock<std::shared_mutex> lock_;
};

// Waits for the current device, and keeps captures from starting while it lasts. On a thread that
// is capturing, it fails and does neither.
class IdleDevice {
 public:
  IdleDevice() noexcept;

  cudaError_t status() const { return status_; }
  bool is_refused() const { return !lock_.owns_lock(); }

 private:
  std::unique_lock<std::shared_mutex> lock_;
  cudaError_t status_ = cudaErrorStreamCaptureUnsupported;
};

}  // namespace aoti::shim::cuda
