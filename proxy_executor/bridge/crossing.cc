#include "proxy_executor/bridge/crossing.h"

#include <utility>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "base/fail.h"

namespace aoti::proxy::bridge {

std::shared_ptr<TheirTensor> Crossing::Own(TheirTensor* tensor) const {
  return {tensor, [release = torch_.delete_tensor](TheirTensor* owned) {
            if (owned != nullptr) release(owned);
          }};
}

TheirTensor* Crossing::Lend(const shim::Tensor& tensor) {
  if (tensor.device().type != DeviceType::kCpu) {
    Fail(ErrorCode::kUnsupported, "only tensors on the CPU can go to libtorch, and this is on ",
         tensor.device());
  }
  lent_.push_back(tensor);
  auto kept = std::make_unique<shim::Storage>(tensor.storage());
  TheirTensor* handle = nullptr;
  torch_.Check(torch_.from_blob(
      tensor.data(), tensor.rank(), tensor.sizes().data(), tensor.strides().data(), 0,
      static_cast<int32_t>(tensor.dtype()), static_cast<int32_t>(DeviceType::kCpu), -1, &handle,
      static_cast<int32_t>(Layout::kStrided), nullptr, 0,
      [](void* /*data*/, void* storage) { delete static_cast<shim::Storage*>(storage); },
      kept.release()));
  return handle;
}

shim::Tensor Crossing::Take(std::shared_ptr<TheirTensor> tensor) const {
  const auto get = [&]<typename T>(int32_t (*getter)(TheirTensor*, T*)) {
    T value{};
    torch_.Check(getter(tensor.get(), &value));
    return value;
  };
  if (tensor == nullptr || !get(torch_.is_defined)) return {};
  if (get(torch_.get_device_type) != static_cast<int32_t>(DeviceType::kCpu) ||
      get(torch_.get_layout) != static_cast<int32_t>(Layout::kStrided)) {
    Fail(ErrorCode::kUnsupported, "libtorch returned a tensor that is sparse, or not on the CPU");
  }
  // Ours have no bits that stand for a conjugate or a negation.
  for (const char* resolve : {"aten::resolve_conj", "aten::resolve_neg"}) {
    auto value = reinterpret_cast<Value>(get(torch_.copy_handle));
    torch_.Dispatch(OpName(resolve), &value);
    tensor = Own(reinterpret_cast<TheirTensor*>(value));  // NOLINT(performance-no-int-to-ptr)
  }

  const DType dtype = shim::ToDType(get(torch_.get_dtype));
  const auto rank = static_cast<size_t>(get(torch_.get_rank));
  const shim::IntSpan sizes(get(torch_.get_sizes), rank);
  const shim::IntSpan strides(get(torch_.get_strides), rank);
  void* const data = get(torch_.get_data);
  if (data == nullptr) return shim::Zeros(dtype, sizes);  // It is empty, or known to be zeros.
  const auto element_size = static_cast<int64_t>(ElementSize(dtype));
  for (const shim::Tensor& own : lent_) {
    const uintptr_t into =
        reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(own.storage().data());
    if (into < own.storage().nbytes() && into % element_size == 0) {
      return {own.storage(), dtype, sizes, strides, static_cast<int64_t>(into) / element_size};
    }
  }
  const size_t bytes = shim::SpannedBytes(sizes, strides, element_size);
  return {shim::Storage(data, bytes, {}, shim::StorageKind::kOwned, std::move(tensor)), dtype,
          sizes, strides};
}

}  // namespace aoti::proxy::bridge
