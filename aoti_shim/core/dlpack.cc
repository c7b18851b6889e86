#include "aoti_shim/core/dlpack.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "schemas/fail.h"

namespace aoti::shim {
namespace {

constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;

struct ExportedTensor : PoolAllocated {
  explicit ExportedTensor(Tensor exported)
      : tensor(std::move(exported)),
        managed{{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                this,
                [](DLManagedTensorVersioned* self) {
                  delete static_cast<ExportedTensor*>(self->manager_ctx);
                },
                0,
                DescribeAsDLPack(tensor)} {}

  Tensor tensor;
  DLManagedTensorVersioned managed;
};

Device FromDLDevice(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return {};
  if (device.device_type == kDLCUDA) return {DeviceType::kCuda, device.device_id};
  Fail(kInvalid, "DLPack device type ", static_cast<int32_t>(device.device_type),
       " is not supported");
}

}  // namespace

DLTensor DescribeAsDLPack(const Tensor& tensor) {
  const Device device = tensor.device();
  return {tensor.data(),
          device.type == DeviceType::kCuda ? DLDevice{kDLCUDA, device.index} : DLDevice{kDLCPU, 0},
          static_cast<int32_t>(tensor.rank()),
          ToDLPack(tensor.dtype()),
          const_cast<int64_t*>(tensor.sizes().data()),
          const_cast<int64_t*>(tensor.strides().data()),
          0};
}

DLManagedTensorVersioned* ExportToDLPack(Tensor tensor) {
  return &(new ExportedTensor(std::move(tensor)))->managed;
}

Tensor BorrowFromDLPack(const DLTensor& tensor) {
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

bool IsAddressable(const Tensor& tensor) {
  const auto alignment_mask = static_cast<uintptr_t>(tensor.element_size() - 1);
  return (reinterpret_cast<uintptr_t>(tensor.data()) & alignment_mask) == 0 &&
         std::ranges::none_of(tensor.strides(), [](int64_t stride) { return stride < 0; });
}

}  // namespace aoti::shim
