#include "aoti_shim/core/dlpack.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>

#include "aoti_shim/core/device_backend.h"
#include "base/fail.h"

namespace aoti::shim {
namespace {

constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;

struct ExportedTensor : PoolAllocated {
  explicit ExportedTensor(Tensor exported)
      : tensor(std::move(exported)),
        managed{{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                this,
                Delete,
                0,
                DescribeAsDLPack(tensor)} {}

  static void Delete(DLManagedTensorVersioned* self) {
    delete static_cast<ExportedTensor*>(self->manager_ctx);
  }

  // Whether its holder has left the description as it was.
  bool IsUnchanged() const {
    const DLTensor& now = managed.dl_tensor;
    return now.data == tensor.data() && now.byte_offset == 0 && now.ndim == tensor.rank() &&
           now.shape == tensor.sizes().data() && now.strides == tensor.strides().data() &&
           DTypeFromDLPack(now.dtype) == tensor.dtype();
  }

  Tensor tensor;
  DLManagedTensorVersioned managed;
};

void CallDeleter(DLManagedTensorVersioned* tensor) {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

}  // namespace

DLDevice ToDLDevice(Device device) {
  return device.type == DeviceType::kCuda ? DLDevice{kDLCUDA, device.index} : DLDevice{kDLCPU, 0};
}

Device FromDLDevice(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return {};
  if (device.device_type != kDLCUDA) {
    Fail(kInvalid, "DLPack device type ", static_cast<int32_t>(device.device_type),
         " is not supported");
  }
  if (device.device_id < 0) Fail(kInvalid, "there is no device cuda:", device.device_id);
  return {DeviceType::kCuda, device.device_id};
}

DLTensor DescribeAsDLPack(const Tensor& tensor) {
  return {tensor.data(),
          ToDLDevice(tensor.device()),
          static_cast<int32_t>(tensor.rank()),
          ToDLPack(tensor.dtype()),
          const_cast<int64_t*>(tensor.sizes().data()),
          const_cast<int64_t*>(tensor.strides().data()),
          0};
}

DLManagedTensorVersioned* ExportToDLPack(Tensor tensor) {
  return &(new ExportedTensor(std::move(tensor)))->managed;
}

bool IsExported(const DLManagedTensorVersioned& tensor) {
  return tensor.deleter == ExportedTensor::Delete;
}

Tensor BorrowFromDLPack(const DLManagedTensorVersioned& managed) {
  if (managed.version.major != DLPACK_MAJOR_VERSION) {
    Fail(kInvalid, "expected DLPack version ", DLPACK_MAJOR_VERSION, ", got ",
         managed.version.major);
  }
  const DLTensor& tensor = managed.dl_tensor;
  const std::optional<DType> dtype = DTypeFromDLPack(tensor.dtype);
  if (!dtype) {
    Fail(kInvalid, "the DLPack type with code ", tensor.dtype.code, ", ", tensor.dtype.bits,
         " bits and ", tensor.dtype.lanes, " lanes is not a PyTorch dtype");
  }
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank) Fail(kInvalid, "its rank is ", tensor.ndim);
  if (tensor.ndim > 0 && tensor.shape == nullptr) Fail(kInvalid, "its shape is a null pointer");

  const IntSpan sizes(tensor.shape, tensor.ndim);
  const Dims strides =
      tensor.strides != nullptr ? Dims(IntSpan(tensor.strides, tensor.ndim)) : DenseStrides(sizes);
  Dims distances = strides;
  for (int64_t& stride : distances) stride = std::abs(std::max(stride, -INT64_MAX));
  const int64_t nbytes = SpannedBytes(sizes, distances, static_cast<int64_t>(ElementSize(*dtype)));
  if (nbytes > 0 && tensor.data == nullptr) Fail(kInvalid, "its data is a null pointer");

  void* first =
      tensor.data != nullptr ? static_cast<char*>(tensor.data) + tensor.byte_offset : nullptr;
  return {Storage(first, nbytes, FromDLDevice(tensor.device), StorageKind::kBorrowed), *dtype,
          sizes, strides};
}

Tensor AdoptDLPack(DLManagedTensorVersioned* tensor) {
  std::unique_ptr<DLManagedTensorVersioned, decltype(&CallDeleter)> owner(tensor, CallDeleter);
  if (IsExported(*tensor)) {
    auto& exported = *static_cast<ExportedTensor*>(tensor->manager_ctx);
    if (exported.IsUnchanged()) return std::move(exported.tensor);
  }
  const Tensor view = BorrowFromDLPack(*tensor);
  if (!IsAddressable(view) || (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
    Tensor copy =
        Tensor::Empty(view.dtype(), view.sizes(), MemoryFormat::kContiguous, view.device());
    CopyElements(copy, view);
    return copy;
  }
  const auto release = [](void*, void* context) {
    CallDeleter(static_cast<DLManagedTensorVersioned*>(context));
  };
  return {Storage(view.data(), view.storage().nbytes(), view.device(), StorageKind::kOwned, release,
                  owner.release()),
          view.dtype(), view.sizes(), view.strides()};
}

bool IsAddressable(const Tensor& tensor) {
  const auto alignment_mask = static_cast<uintptr_t>(tensor.element_size() - 1);
  return (reinterpret_cast<uintptr_t>(tensor.data()) & alignment_mask) == 0 &&
         std::ranges::none_of(tensor.strides(), [](int64_t stride) { return stride < 0; });
}

}  // namespace aoti::shim
