// Creates, aliases and destroys tensor handles.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/adapter/blob_resolver.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/opaque/opaque_layout.h"

namespace aoti::shim {
namespace {

IntSpan ListOf(const int64_t* data, int64_t size) { return Decode(IntList{data, size}); }

Device DeviceOf(int32_t type, int32_t index) {
  if (type == AOTI_DEVICE_CPU) return {};
  cuda::Library* const library = type == AOTI_DEVICE_CUDA ? cuda::LoadedLibrary() : nullptr;
  return {static_cast<DeviceType>(type),
          library != nullptr && index == -1 ? library->CurrentDevice() : index};
}

Tensor WrapBlob(void* data, IntSpan sizes, IntSpan strides, int64_t offset, DType dtype,
                Device device) {
  // PyTorch allocates when it is given no memory, which models do for empty weights.
  if (data == nullptr) return Tensor::EmptyStrided(dtype, sizes, strides, device);
  const auto element_size = static_cast<int64_t>(ElementSize(dtype));
  const int64_t nbytes = offset * element_size + SpannedBytes(sizes, strides, element_size);
  return {Storage(data, nbytes, device, StorageKind::kBorrowed), dtype, sizes, strides, offset};
}

Tensor ImportOpaque(const void* data, IntSpan sizes, DType dtype,
                    std::span<const uint8_t> metadata) {
  const opaque::OpaqueLayout layout(metadata, dtype, sizes);
  if (data == nullptr) Fail(ErrorCode::kInvalidArgument, "got an opaque weight with no memory");
  BlobResolver* resolver = BlobResolver::Current();
  return resolver != nullptr ? resolver->ResolveOpaque(data, layout) : layout.Import(data);
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_tensor_object, AtenTensorHandle tensor) {
  DeleteHandle(tensor);
  return kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_new_uninitialized_tensor, AtenTensorHandle* out) {
  return Guard("new_uninitialized_tensor", [&] { *out = NewHandle(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_new_tensor_handle, AtenTensorHandle original,
                   AtenTensorHandle* out) {
  *out = nullptr;  // A model that is lent its weights reads this even after a failure.
  return Guard("new_tensor_handle", [&] { *out = NewHandle(Slot(original)); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_assign_tensors, AtenTensorHandle source,
                   AtenTensorHandle destination) {
  return Guard("assign_tensors", [&] { Slot(destination) = Slot(source); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_assign_tensors_out, AtenTensorHandle source,
                   AtenTensorHandle* out) {
  return aoti_torch_new_tensor_handle(source, out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_empty_strided, int64_t rank, const int64_t* sizes,
                   const int64_t* strides, int32_t dtype, int32_t device_type, int32_t device_index,
                   AtenTensorHandle* out) {
  // A model of serial kernels alone calls nothing else between them.
  return GuardUnlessStopped("empty_strided", [&] {
    // NOLINTNEXTLINE(modernize-make-unique): that would build the tensor elsewhere, and move it.
    *out = ToHandle(std::unique_ptr<Tensor>(
        new Tensor(Tensor::EmptyStrided(ToDType(dtype), ListOf(sizes, rank), ListOf(strides, rank),
                                        DeviceOf(device_type, device_index)))));
  });
}

// Pinning only speeds up copies to a GPU, so without one ordinary memory serves.
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_empty_strided_pinned, int64_t rank,
                   const int64_t* sizes, const int64_t* strides, int32_t dtype, int32_t device_type,
                   int32_t device_index, AtenTensorHandle* out) {
  if (cuda::LoadedLibrary() == nullptr || device_type != AOTI_DEVICE_CPU) {
    return aoti_torch_empty_strided(rank, sizes, strides, dtype, device_type, device_index, out);
  }
  return Guard("empty_strided_pinned", [&] {
    const DType type = ToDType(dtype);
    const int64_t nbytes = SpannedBytes(ListOf(sizes, rank), ListOf(strides, rank),
                                        static_cast<int64_t>(ElementSize(type)));
    *out = NewHandle(cuda::AllocateStorage(nbytes, -1, cuda::Memory::kPinned), type,
                     ListOf(sizes, rank), ListOf(strides, rank));
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch__reinterpret_tensor, AtenTensorHandle self,
                   int64_t rank, const int64_t* sizes, const int64_t* strides,
                   int64_t offset_increment, AtenTensorHandle* out) {
  return Guard("reinterpret_tensor", [&] {
    const Tensor& base = Unwrap(self);
    *out = NewHandle(base.storage(), base.dtype(), ListOf(sizes, rank), ListOf(strides, rank),
                     base.offset() + offset_increment);
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_as_strided, AtenTensorHandle self,
                   const int64_t* sizes, const int64_t* strides, AtenTensorHandle* out) {
  return Guard("as_strided", [&] {
    const Tensor& base = Unwrap(self);
    Tensor view =
        base.AsStrided(ListOf(sizes, base.rank()), ListOf(strides, base.rank()), base.offset());
    view.CheckInBounds();
    *out = NewHandle(std::move(view));
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch__alloc_from_pool, AtenTensorHandle pool,
                   int64_t offset_bytes, int32_t dtype, int64_t rank, const int64_t* sizes,
                   const int64_t* strides, AtenTensorHandle* out) {
  return Guard("alloc_from_pool", [&] {
    const Tensor& base = Unwrap(pool);
    const DType type = ToDType(dtype);
    const int64_t offset = (base.offset() * base.element_size() + offset_bytes) /
                           static_cast<int64_t>(ElementSize(type));
    Tensor view(base.storage(), type, ListOf(sizes, rank), ListOf(strides, rank), offset);
    view.CheckInBounds();
    *out = NewHandle(std::move(view));
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_create_tensor_from_blob, void* data, int64_t rank,
                   const int64_t* sizes, const int64_t* strides, int64_t offset, int32_t dtype,
                   int32_t device_type, int32_t device_index, AtenTensorHandle* out) {
  return Guard("create_tensor_from_blob", [&] {
    *out = NewHandle(WrapBlob(data, ListOf(sizes, rank), ListOf(strides, rank), offset,
                              ToDType(dtype), DeviceOf(device_type, device_index)));
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_create_tensor_from_blob_v2, void* data, int64_t rank,
                   const int64_t* sizes, const int64_t* strides, int64_t offset, int32_t dtype,
                   int32_t device_type, int32_t device_index, AtenTensorHandle* out, int32_t layout,
                   const uint8_t* opaque_metadata, int64_t opaque_metadata_size) {
  return Guard("create_tensor_from_blob", [&] {
    if (layout == AOTI_LAYOUT_MKLDNN && device_type == AOTI_DEVICE_CPU) {
      const size_t length = opaque_metadata != nullptr ? opaque_metadata_size : 0;
      *out = NewHandle(
          ImportOpaque(data, ListOf(sizes, rank), ToDType(dtype), {opaque_metadata, length}));
      return;
    }
    if (layout != AOTI_LAYOUT_STRIDED) {
      Fail(ErrorCode::kUnsupported, "only strided and oneDNN tensors are supported, got layout ",
           layout);
    }
    const Tensor blob = WrapBlob(data, ListOf(sizes, rank), ListOf(strides, rank), offset,
                                 ToDType(dtype), DeviceOf(device_type, device_index));
    BlobResolver* resolver = BlobResolver::Current();
    *out = NewHandle(resolver != nullptr ? resolver->Resolve(blob) : blob);
  });
}

}  // namespace aoti::shim
