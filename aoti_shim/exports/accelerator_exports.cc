// Guards and streams of the current accelerator. An op library with kernels for several devices
// imports these. With no accelerator they fail when called, as they do in PyTorch.

#include <cstdint>
#include <string_view>

#include "aoti_shim/exports/adapter.h"

struct DeviceGuardOpaque;
using DeviceGuardHandle = DeviceGuardOpaque*;
struct StreamOpaque;
using StreamHandle = StreamOpaque*;

namespace aoti::shim {
namespace {

AOTITorchError NoAccelerator(std::string_view function) {
  return Guard(function, [] { Fail(ErrorCode::kUnsupported, "there is no accelerator"); });
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_current_device_index, int32_t* /*out*/) {
  return NoAccelerator("get_current_device_index");
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_create_device_guard, int32_t /*device_index*/,
                   DeviceGuardHandle* /*out*/) {
  return NoAccelerator("create_device_guard");
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_device_guard_set_index, DeviceGuardHandle /*guard*/,
                   int32_t /*device_index*/) {
  return NoAccelerator("device_guard_set_index");
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_device_guard, DeviceGuardHandle guard) {
  return guard == nullptr ? kSuccess : NoAccelerator("delete_device_guard");
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_current_stream, int32_t /*device_index*/,
                   StreamHandle* /*out*/) {
  return NoAccelerator("get_current_stream");
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_stream_id, StreamHandle /*stream*/,
                   int64_t* /*out*/) {
  return NoAccelerator("stream_id");
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_stream, StreamHandle stream) {
  return stream == nullptr ? kSuccess : NoAccelerator("delete_stream");
}

}  // namespace aoti::shim
