#include "aoti_shim/core/device_backend.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <utility>

#include "aoti_shim/core/host_copy.h"
#include "base/fail.h"

namespace aoti {
namespace {

using NamedDevice = std::pair<std::string_view, DeviceType>;
constexpr std::array<NamedDevice, 7> kDeviceNames = {{
    {"cpu", DeviceType::kCpu},
    {"cuda", DeviceType::kCuda},
    {"meta", DeviceType::kMeta},
    {"xpu", DeviceType::kXpu},
    {"mtia", DeviceType::kMtia},
    {"mps", DeviceType::kMps},
    {"privateuseone", DeviceType::kPrivateUse1},
}};

}  // namespace

void Append(std::string& out, Device device) {
  const auto* named = std::ranges::find(kDeviceNames, device.type, &NamedDevice::second);
  out += named != kDeviceNames.end() ? std::string(named->first)
                                     : Concat("device type ", static_cast<int32_t>(device.type));
  if (device.index >= 0) out += Concat(':', device.index);
}

}  // namespace aoti

namespace aoti::shim {
namespace {

class HostBackend final : public DeviceBackend {
 public:
  Storage Allocate(size_t nbytes, int32_t /*index*/) const override {
    return Storage::AllocateOnHost(nbytes);
  }

  void Copy(const Tensor& destination, const Tensor& source) const override {
    CopyOnHost(destination, source);
  }
};

constinit const HostBackend kHostBackend;
constinit std::atomic<const DeviceBackend*> cuda_backend{nullptr};

}  // namespace

const DeviceBackend& BackendFor(DeviceType type) {
  if (type == DeviceType::kCpu) return kHostBackend;
  if (type != DeviceType::kCuda) {
    Fail(ErrorCode::kUnsupported, "this runtime has no back end for ", Device{type});
  }
  const DeviceBackend* const backend = cuda_backend.load(std::memory_order_acquire);
  if (backend == nullptr) {
    Fail(ErrorCode::kUnsupported, "there is no back end for cuda until a CUDA model is loaded");
  }
  return *backend;
}

void CopyElements(const Tensor& destination, const Tensor& source) {
  const DeviceType target = destination.device().type;
  BackendFor(target != DeviceType::kCpu ? target : source.device().type).Copy(destination, source);
}

void SetCudaBackend(const DeviceBackend& backend) noexcept {
  cuda_backend.store(&backend, std::memory_order_release);
}

Device ParseDevice(std::string_view text) {
  const size_t colon = text.find(':');
  const auto* named = std::ranges::find(kDeviceNames, text.substr(0, colon), &NamedDevice::first);
  if (named != kDeviceNames.end()) {
    Device device{named->second};
    if (colon == std::string_view::npos) return device;
    const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), device.index);
    if (error == std::errc() && end == text.end() && device.index >= 0) return device;
  }
  Fail(ErrorCode::kInvalidArgument, "\"", text, "\" is not a device: expected cpu, cuda or cuda:N");
}

}  // namespace aoti::shim
