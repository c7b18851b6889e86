#include "aoti_shim/core/device_backend.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "aoti_shim/core/host_copy.h"
#include "schemas/fail.h"

namespace aoti {
namespace {

using NamedDevice = std::pair<std::string_view, DeviceType>;
constexpr std::array<NamedDevice, 6> kDeviceNames = {{
    {"cpu", DeviceType::kCpu},
    {"cuda", DeviceType::kCuda},
    {"meta", DeviceType::kMeta},
    {"xpu", DeviceType::kXpu},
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

}  // namespace

bool HasBackend(DeviceType type) { return type == DeviceType::kCpu; }

const DeviceBackend& BackendFor(DeviceType type) {
  if (!HasBackend(type)) {
    Fail(ErrorCode::kUnsupported, "this runtime has no back end for ", Device{type});
  }
  return kHostBackend;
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
