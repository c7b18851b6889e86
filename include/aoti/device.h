/// @file
/// Devices, layouts and memory formats, as PyTorch names them.
#pragma once

#include <aoti/c/types.h>

#include <cstdint>

namespace aoti {

enum class DeviceType : int32_t {
  kCpu = AOTI_DEVICE_CPU,
  kCuda = AOTI_DEVICE_CUDA,
  kMeta = AOTI_DEVICE_META,
  kXpu = AOTI_DEVICE_XPU,
  kMps = AOTI_DEVICE_MPS,
  kMtia = AOTI_DEVICE_MTIA,
  kPrivateUse1 = AOTI_DEVICE_PRIVATEUSE1,
};

/// A device, as torch.device is.
struct Device {
  DeviceType type = DeviceType::kCpu;
  int32_t index = -1;  ///< -1 where none was given, as in "cuda".

  friend constexpr bool operator==(Device a, Device b) noexcept {
    return a.type == b.type && a.index == b.index;
  }
  friend constexpr bool operator!=(Device a, Device b) noexcept { return !(a == b); }
};

enum class Layout : int32_t {
  kStrided = AOTI_LAYOUT_STRIDED,
  kSparseCoo = AOTI_LAYOUT_SPARSE_COO,
  kSparseCsr = AOTI_LAYOUT_SPARSE_CSR,
  kMkldnn = AOTI_LAYOUT_MKLDNN,
  kSparseCsc = AOTI_LAYOUT_SPARSE_CSC,
  kSparseBsr = AOTI_LAYOUT_SPARSE_BSR,
  kSparseBsc = AOTI_LAYOUT_SPARSE_BSC,
  kJagged = AOTI_LAYOUT_JAGGED,
};

enum class MemoryFormat : int32_t {
  kContiguous = AOTI_MEMORY_FORMAT_CONTIGUOUS,
  kPreserve = AOTI_MEMORY_FORMAT_PRESERVE,
  kChannelsLast = AOTI_MEMORY_FORMAT_CHANNELS_LAST,
  kChannelsLast3d = AOTI_MEMORY_FORMAT_CHANNELS_LAST_3D,
};

}  // namespace aoti
