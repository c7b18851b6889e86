// Threads, errors and the tensor functions that only op libraries call.

#include <omp.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "proxy_executor/stable/abi_version.h"
#include "proxy_executor/stable/library_call.h"

extern "C" AOTITorchError aoti_torch_create_tensor_from_blob_v2(
    void* data, int64_t rank, const int64_t* sizes, const int64_t* strides, int64_t offset,
    int32_t dtype, int32_t device_type, int32_t device_index, AtenTensorHandle* out, int32_t layout,
    const uint8_t* metadata, int64_t metadata_size);

namespace aoti::proxy::stable {
namespace {

using shim::Guard;

// Answers a question about a flag that no tensor here has.
AOTITorchError ReportUnset(const char* function, AtenTensorHandle tensor, bool* out) {
  *out = false;
  return Guard(function, [&] { shim::Unwrap(tensor); });
}

}  // namespace

AOTI_SHIM_FUNCTION(uint64_t, aoti_torch_abi_version) { return kAbiVersion; }

AOTI_SHIM_FUNCTION(AOTITorchError, torch_parallel_for, int64_t begin, int64_t end, int64_t grain,
                   void (*body)(int64_t, int64_t, void*), void* data) {
  const OpEnvironment* environment = LibraryEnvironment();
  return Guard("", [&] {
    shim::ParallelFor(begin, end, grain, [&](int64_t first, int64_t last) {
      CallLibrary(environment, [&] { body(first, last, data); });
    });
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_thread_idx, uint32_t* out) {
  *out = shim::ThreadIndex();
  return shim::kSuccess;
}

// Unlike MaxThreads, this stays above every thread's index inside a loop.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_num_threads, uint32_t* out) {
  *out = omp_get_max_threads();
  return shim::kSuccess;
}

AOTI_SHIM_FUNCTION(const char*, torch_exception_get_what_without_backtrace) {
  thread_local std::optional<Error> latest;
  if (std::optional<Error> pending = shim::TakePendingError()) {
    shim::SetPendingError(pending);
    latest = std::move(pending);
  }
  return latest ? latest->what() : "";
}

AOTI_SHIM_FUNCTION(const char*, torch_exception_get_what) {
  return torch_exception_get_what_without_backtrace();
}

// The runtime prints nothing unasked, and a warning has nowhere else to go.
AOTI_SHIM_FUNCTION(void, aoti_torch_warn, const char* /*function*/, const char* /*file*/,
                   uint32_t /*line*/, const char* /*message*/) {}

AOTI_SHIM_FUNCTION(bool, torch_is_warn_always_enabled) { return false; }

AOTI_SHIM_FUNCTION(AOTITorchError, torch_parse_device_string, const char* text, uint32_t* type,
                   int32_t* index) {
  return Guard("parse_device_string", [&] {
    const Device device = shim::ParseDevice(shim::Decode(text));
    *type = static_cast<uint32_t>(device.type);
    *index = device.index;
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_const_data_ptr, AtenTensorHandle tensor,
                   const void** out) {
  return Guard("const_data_ptr", [&] { *out = shim::Unwrap(tensor).data(); });
}

// Libraries ask this of tensors that they only read, so weights are not refused.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_mutable_data_ptr, AtenTensorHandle tensor,
                   void** out) {
  return Guard("mutable_data_ptr", [&] { *out = shim::Unwrap(tensor).data(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_has_storage, AtenTensorHandle tensor, bool* out) {
  return Guard("has_storage", [&] { *out = shim::Slot(tensor).defined(); });
}

// Conjugates and negatives are computed at once, where PyTorch may only mark a view.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_is_conj, AtenTensorHandle tensor, bool* out) {
  return ReportUnset("is_conj", tensor, out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_is_neg, AtenTensorHandle tensor, bool* out) {
  return ReportUnset("is_neg", tensor, out);
}

// No tensor has an inference tensor's restrictions, in whichever mode it was made.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_is_inference, AtenTensorHandle tensor, bool* out) {
  return ReportUnset("is_inference", tensor, out);
}

// Nothing records gradients, and no function reads the flag back.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_set_requires_grad, AtenTensorHandle tensor,
                   bool /*requires_grad*/) {
  return Guard("set_requires_grad", [&] { shim::Unwrap(tensor); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_from_blob, void* data, int64_t rank, const int64_t* sizes,
                   const int64_t* strides, int64_t offset, int32_t dtype, int32_t device_type,
                   int32_t device_index, AtenTensorHandle* out, int32_t layout,
                   const uint8_t* metadata, int64_t metadata_size, shim::Storage::Deleter deleter,
                   void* deleter_context) {
  const AOTITorchError status =
      aoti_torch_create_tensor_from_blob_v2(data, rank, sizes, strides, offset, dtype, device_type,
                                            device_index, out, layout, metadata, metadata_size);
  if (status != shim::kSuccess || deleter == nullptr || data == nullptr) return status;
  return Guard("from_blob", [&] {
    const std::unique_ptr<shim::Tensor> view(&shim::Slot(std::exchange(*out, nullptr)));
    shim::Storage owned(data, view->storage().nbytes(), view->device(), shim::StorageKind::kOwned,
                        deleter, deleter_context);
    *out = shim::NewHandle(std::move(owned), view->dtype(), view->sizes(), view->strides(), offset);
  });
}

}  // namespace aoti::proxy::stable
