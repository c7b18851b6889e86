// Guards, streams and raw memory: under CUDA's names, and as those of "the accelerator".

#include <cstdint>
#include <cstring>
#include <string>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cuda/client.h"

struct CUDAGuardOpaque;
struct CUDAStreamGuardOpaque;
struct DeviceGuardOpaque;
// The handle is the cudaStream_t plus one, as the default stream's would be null.
struct StreamOpaque;

namespace aoti::shim {
namespace {

// An op library with kernels for several devices may ask for one while a CPU model runs.
cuda::Library& Accelerator() {
  cuda::Library* const library = cuda::LoadedLibrary();
  if (library == nullptr)
    Fail(ErrorCode::kUnsupported, "there is no accelerator: no CUDA model is loaded");
  return *library;
}

int32_t IndexOrCurrent(int32_t index) {
  return index == -1 ? Accelerator().CurrentDevice() : index;
}

template <typename Object, typename Handle, typename... Args>
AOTITorchError New(const char* name, Handle** out, Args... args) {
  return Guard(name, [&] {
    Accelerator();
    *out = reinterpret_cast<Handle*>(new Object(args...));
  });
}

template <typename Object>
AOTITorchError Delete(void* handle) {
  delete static_cast<Object*>(handle);
  return kSuccess;
}

AOTITorchError SetIndex(void* guard, int32_t index) {
  return Guard("set_index", [&] {
    Accelerator();
    if (guard == nullptr) Fail(ErrorCode::kInvalidArgument, "got a null guard");
    static_cast<cuda::DeviceGuard*>(guard)->SetIndex(index);
  });
}

cuda::Stream StreamOf(StreamOpaque* handle) {
  Accelerator();
  if (handle == nullptr) Fail(ErrorCode::kInvalidArgument, "got a null stream");
  return reinterpret_cast<cuda::Stream>(reinterpret_cast<uintptr_t>(handle) - 1);
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_create_cuda_guard, int32_t device_index,
                   CUDAGuardOpaque** out) {
  return New<cuda::DeviceGuard>("create_cuda_guard", out, device_index);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_guard_set_index, CUDAGuardOpaque* guard,
                   int32_t device_index) {
  return SetIndex(guard, device_index);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_cuda_guard, CUDAGuardOpaque* guard) {
  return Delete<cuda::DeviceGuard>(guard);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_create_cuda_stream_guard, void* stream,
                   int32_t device_index, CUDAStreamGuardOpaque** out) {
  return New<cuda::StreamGuard>("create_cuda_stream_guard", out, stream, device_index);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_cuda_stream_guard,
                   CUDAStreamGuardOpaque* guard) {
  return Delete<cuda::StreamGuard>(guard);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_current_cuda_stream, int32_t device_index,
                   void** out) {
  return Guard("get_current_cuda_stream",
               [&] { *out = Accelerator().CurrentStream(IndexOrCurrent(device_index)); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_set_current_cuda_stream, void* stream,
                   int32_t device_index) {
  return Guard("set_current_cuda_stream",
               [&] { Accelerator().SetCurrentStream(IndexOrCurrent(device_index), stream); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_cuda_stream_from_pool, bool high_priority,
                   int32_t device_index, void** out) {
  return Guard("get_cuda_stream_from_pool", [&] {
    cuda::Library& library = Accelerator();
    const cuda::DeviceGuard guard(device_index);
    *out = library.PooledStream(high_priority);
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_cuda_stream_synchronize, void* stream,
                   int32_t device_index) {
  return Guard("cuda_stream_synchronize", [&] {
    cuda::Library& library = Accelerator();
    const cuda::DeviceGuard guard(device_index);
    library.Synchronize(stream);
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_current_cuda_blas_handle, void** out) {
  return Guard("get_current_cuda_blas_handle", [&] { *out = Accelerator().LendBlasHandle(); });
}

// A handle that is set up for the current stream serves a caller who would do that itself, too.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_current_cuda_blas_handle_v2, bool /*set_up*/,
                   void** out) {
  return torch_get_current_cuda_blas_handle(out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_synchronize_device, int32_t device_index) {
  return Guard("synchronize_device", [&] {
    cuda::Library& library = Accelerator();
    const cuda::DeviceGuard device(device_index);
    library.SynchronizeDevice();
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_caching_allocator_raw_alloc, uint64_t nbytes,
                   void** out) {
  return Guard("raw_alloc",
               [&] { *out = Accelerator().Allocate(nbytes, cuda::Memory::kStreamOrdered); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_caching_allocator_raw_delete, void* memory) {
  return Guard("raw_delete", [&] { Accelerator().Free(memory); });
}

// Behind STD_CUDA_CHECK, which throws the message unless it is null.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_c10_cuda_check_msg, int32_t status, const char* file,
                   const char* /*function*/, uint32_t line, bool /*include_device_assertions*/,
                   char** message) {
  *message = nullptr;
  if (status == 0) return kSuccess;
  return Guard("cuda_check", [&] {
    const std::string text = Concat("CUDA error: ", Accelerator().DescribeError(status), ", at ",
                                    Decode(file), ':', line);
    *message =
        static_cast<char*>(std::memcpy(new char[text.size() + 1], text.c_str(), text.size() + 1));
  });
}

// NOLINTNEXTLINE(readability-non-const-parameter): PyTorch's signature.
AOTI_SHIM_FUNCTION(void, torch_c10_cuda_free_error_msg, char* message) { delete[] message; }

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_current_device_index, int32_t* out) {
  return Guard("get_current_device_index", [&] { *out = Accelerator().CurrentDevice(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_create_device_guard, int32_t device_index,
                   DeviceGuardOpaque** out) {
  return New<cuda::DeviceGuard>("create_device_guard", out, device_index);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_device_guard_set_index, DeviceGuardOpaque* guard,
                   int32_t device_index) {
  return SetIndex(guard, device_index);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_device_guard, DeviceGuardOpaque* guard) {
  return Delete<cuda::DeviceGuard>(guard);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_get_current_stream, int32_t device_index,
                   StreamOpaque** out) {
  return Guard("get_current_stream", [&] {
    cuda::Stream stream = Accelerator().CurrentStream(IndexOrCurrent(device_index));
    *out = reinterpret_cast<StreamOpaque*>(reinterpret_cast<uintptr_t>(stream) + 1);
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_stream_native_handle, StreamOpaque* stream, void** out) {
  return Guard("stream_native_handle", [&] { *out = StreamOf(stream); });
}

// As PyTorch numbers a stream that it did not make.
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_stream_id, StreamOpaque* stream, int64_t* out) {
  return Guard("stream_id", [&] { *out = reinterpret_cast<intptr_t>(StreamOf(stream)); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_stream, StreamOpaque* /*stream*/) {
  return kSuccess;
}

}  // namespace aoti::shim
