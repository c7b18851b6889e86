#include "aoti_shim/cuda/library/devices.h"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "aoti_shim/cuda/library/capture_lock.h"
#include "aoti_shim/cuda/library/status.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

constexpr int32_t kMaxDevices = 64;

// A null handle is the default stream, whose id here is 0.
struct Choice {
  cudaStream_t handle;
  uint64_t id;
};
thread_local std::array<Choice, kMaxDevices> chosen_streams{};

void CheckIndex(int32_t device) {
  if (device >= 0 && device < kMaxDevices) return;
  Fail(ErrorCode::kInvalidArgument, "there is no device cuda:", device);
}

[[noreturn]] void FailWithoutDevice(cudaError_t status) {
  int version = 0;
  cudaDriverGetVersion(&version);
  if (version == 0 || status == cudaErrorStubLibrary) {
    Fail(ErrorCode::kUnsupported, "no NVIDIA driver is installed");
  }
  if (status == cudaErrorInsufficientDriver) {
    Fail(ErrorCode::kUnsupported, "the NVIDIA driver supports CUDA ", version / 1000, '.',
         version % 1000 / 10, ", and the back end needs CUDA ", CUDART_VERSION / 1000);
  }
  if (status == cudaErrorNoDevice) {
    Fail(ErrorCode::kUnsupported,
         "the NVIDIA driver finds no GPU, or CUDA_VISIBLE_DEVICES hides all");
  }
  Fail(ErrorCode::kUnsupported, "CUDA cannot start: ", cudaGetErrorString(status));
}

struct ContextFunctions {
  decltype(&cuCtxGetCurrent) get =
      reinterpret_cast<decltype(get)>(FindDriverFunction("cuCtxGetCurrent"));
  decltype(&cuCtxSetCurrent) set =
      reinterpret_cast<decltype(set)>(FindDriverFunction("cuCtxSetCurrent"));
};

const ContextFunctions& Driver() {
  static const ContextFunctions functions;
  return functions;
}

CUcontext CurrentContext() {
  CUcontext context = nullptr;
  return Driver().get(&context) == CUDA_SUCCESS ? context : nullptr;
}

}  // namespace

std::vector<int32_t> Capabilities() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (!Succeeded(status)) FailWithoutDevice(status);
  std::vector<int32_t> capabilities(std::min(count, kMaxDevices));
  for (int32_t device = 0; device < std::ssize(capabilities); ++device) {
    capabilities[device] = CapabilityOf(device);
  }
  return capabilities;
}

int32_t CapabilityOf(int32_t device) {
  int major = 0;
  int minor = 0;
  Check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device), "query a GPU");
  Check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device), "query a GPU");
  return major * 10 + minor;
}

int32_t CurrentDevice() {
  int device = 0;
  Check(cudaGetDevice(&device), "find the current device");
  return device;
}

void* EnterDevice(int32_t device) {
  // The device alone would not tell its primary context from one that the caller has made.
  static std::array<std::atomic<CUcontext>, kMaxDevices> primary_contexts{};
  CheckIndex(device);
  CUcontext previous = CurrentContext();
  if (previous != nullptr && previous == primary_contexts[device]) return nullptr;
  const cudaError_t status = cudaSetDevice(device);
  if (!Succeeded(status) && status == cudaErrorInvalidDevice) {
    Fail(ErrorCode::kInvalidArgument, "there is no device cuda:", device);
  }
  Check(status, "start the device");
  primary_contexts[device] = CurrentContext();
  return previous != primary_contexts[device] ? previous : nullptr;
}

// It fails only if the device is lost, which the next call reports.
void RestoreContext(void* context) noexcept {
  if (context != nullptr) Driver().set(static_cast<CUcontext>(context));
}

KnownStream CurrentStream() { return CurrentStream(CurrentDevice()); }

KnownStream CurrentStream(int32_t device) {
  CheckIndex(device);
  const Choice& choice = chosen_streams[device];
  return {choice.handle, {device, choice.id}};
}

KnownStream Identify(int32_t device, cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) return {stream, {device, 0}};
  // CUDA will not describe a stream that is being captured.
  const KnownStream* const own = CaptureScope::Current();
  if (own != nullptr && own->handle == stream && own->key.device == device) return *own;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  Check(cudaStreamIsCapturing(stream, &capture), "use the stream");
  if (capture != cudaStreamCaptureStatusNone) {
    Fail(ErrorCode::kInvalidArgument,
         "the stream is being captured, and a graph would go on using memory that the runtime "
         "recycles; load the model with the option for CUDA graphs instead");
  }
  int owner = 0;
  unsigned long long id = 0;  // NOLINT(google-runtime-int): CUDA's type.
  Check(cudaStreamGetDevice(stream, &owner), "use the stream");
  Check(cudaStreamGetId(stream, &id), "use the stream");
  if (owner != device) {
    Fail(ErrorCode::kInvalidArgument, "expected a stream of cuda:", device,
         ", got one of cuda:", owner);
  }
  return {stream, {device, id + 1}};
}

void SetCurrentStream(int32_t device, cudaStream_t stream) {
  if (CurrentStream(device).handle != stream) SetCurrentStream(Identify(device, stream));
}

void SetCurrentStream(const KnownStream& stream) noexcept {
  chosen_streams[stream.key.device] = {stream.handle, stream.key.id};
}

cudaStream_t PooledStream(bool high_priority) {
  struct Pool {
    std::array<cudaStream_t, 8> streams{};
    size_t next = 0;
  };
  static std::mutex mutex;
  static auto& pools = *new std::map<std::pair<int32_t, bool>, Pool>;

  const std::scoped_lock lock(mutex);
  Pool& pool = pools[{CurrentDevice(), high_priority}];
  cudaStream_t& stream = pool.streams[pool.next++ % pool.streams.size()];
  if (stream == nullptr) {
    Check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, high_priority ? -1 : 0),
          "create a stream");
  }
  return stream;
}

void* FindDriverFunction(const char* name) {
  constexpr unsigned kOldestDriver = CUDART_VERSION / 1000 * 1000;
  void* function = nullptr;
  Check(
      cudaGetDriverEntryPointByVersion(name, &function, kOldestDriver, cudaEnableDefault, nullptr),
      "use the NVIDIA driver");
  if (function == nullptr) Fail(ErrorCode::kUnsupported, "the NVIDIA driver has no ", name);
  return function;
}

OnDevice::OnDevice(int32_t device) noexcept {
  try {
    previous_ = EnterDevice(device);
  } catch (...) {
    previous_ = nullptr;  // The device is lost, or the process is ending. What follows fails too.
  }
}

OnDevice::~OnDevice() { RestoreContext(previous_); }

}  // namespace aoti::shim::cuda
