#include "aoti_shim/cuda/library/capture_lock.h"

#include "aoti_shim/cuda/library/status.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

std::shared_mutex capture_mutex;
thread_local const KnownStream* captured = nullptr;

}  // namespace

CaptureScope::CaptureScope(const KnownStream& stream) {
  if (captured != nullptr)
    Fail(ErrorCode::kUnsupported, "one CUDA graph cannot be captured in another");
  lock_ = std::shared_lock(capture_mutex);
  captured = &stream;
}

CaptureScope::~CaptureScope() { captured = nullptr; }

const KnownStream* CaptureScope::Current() noexcept { return captured; }

IdleDevice::IdleDevice() noexcept {
  if (captured != nullptr) return;
  lock_ = std::unique_lock(capture_mutex);
  status_ = cudaDeviceSynchronize();
  Succeeded(status_);
}

}  // namespace aoti::shim::cuda
