// Reads a tensor's properties.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"

namespace aoti::shim {
namespace {

template <typename T, typename Read>
AOTITorchError Get(AtenTensorHandle handle, T* out, const Read& read) noexcept {
  return Guard("reading a tensor's properties",
               [&] { *out = static_cast<T>(read(Unwrap(handle))); });
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_data_ptr, AtenTensorHandle tensor, void** out) {
  return Get(tensor, out, [](const Tensor& t) { return t.data(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_storage_size, AtenTensorHandle tensor,
                   int64_t* out) {
  return Get(tensor, out, [](const Tensor& t) { return t.storage().nbytes(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_storage_numel, AtenTensorHandle tensor,
                   int64_t* out) {
  return Get(tensor, out, [](const Tensor& t) { return t.storage().nbytes() / t.element_size(); });
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_get_storage_offset, AtenTensorHandle tensor,
                        int64_t* out) {
  return Get(tensor, out, [](const Tensor& t) { return t.offset(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_dim, AtenTensorHandle tensor, int64_t* out) {
  return Get(tensor, out, [](const Tensor& t) { return t.rank(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_numel, AtenTensorHandle tensor, int64_t* out) {
  return Get(tensor, out, [](const Tensor& t) { return t.numel(); });
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_get_sizes, AtenTensorHandle tensor, int64_t** out) {
  return Get(tensor, out, [](const Tensor& t) { return const_cast<int64_t*>(t.sizes().data()); });
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_get_size, AtenTensorHandle tensor, int64_t dim,
                        int64_t* out) {
  return Get(tensor, out, [dim](const Tensor& t) { return t.size(dim); });
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_get_strides, AtenTensorHandle tensor,
                        int64_t** out) {
  return Get(tensor, out, [](const Tensor& t) { return const_cast<int64_t*>(t.strides().data()); });
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_get_stride, AtenTensorHandle tensor, int64_t dim,
                        int64_t* out) {
  return Get(tensor, out, [dim](const Tensor& t) { return t.stride(dim); });
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_get_dtype, AtenTensorHandle tensor, int32_t* out) {
  return Get(tensor, out, [](const Tensor& t) { return t.dtype(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_device_type, AtenTensorHandle tensor,
                   int32_t* out) {
  return Get(tensor, out, [](const Tensor& t) { return t.device().type; });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_device_index, AtenTensorHandle tensor,
                   int32_t* out) {
  return Get(tensor, out, [](const Tensor& t) { return t.device().index; });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_is_contiguous, AtenTensorHandle tensor, bool* out) {
  return Get(tensor, out, [](const Tensor& t) { return t.is_contiguous(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_layout, AtenTensorHandle tensor, int32_t* out) {
  return Get(tensor, out, [](const Tensor&) { return Layout::kStrided; });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_is_defined, AtenTensorHandle tensor, bool* out) {
  return Guard("is_defined", [&] { *out = Slot(tensor).defined(); });
}

}  // namespace aoti::shim
