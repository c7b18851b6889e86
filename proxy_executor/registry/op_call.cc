#include "proxy_executor/registry/op_call.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "aoti_shim/adapter/value_list.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"

namespace aoti::proxy {
namespace {

constexpr ErrorCode kFailed = ErrorCode::kModelFailed;

[[gnu::tls_model("initial-exec")]] thread_local const OpEnvironment* current_environment = nullptr;

// The deleter of a lent tensor, by which one is recognised.
void KeepLentTensor(DLManagedTensorVersioned* /*tensor*/) {}

std::span<const AotiValue> ItemsOf(const AotiValue& value) {
  if (value.kind != AOTI_VALUE_LIST) return {&value, 1};
  return {value.as.items, value.as.items != nullptr ? value.size : 0};
}

// Owns the tensors of a result until each has been taken.
class ResultItems {
 public:
  explicit ResultItems(const AotiValue& result) : rest_(ItemsOf(result)) {}
  ResultItems(const ResultItems&) = delete;
  ResultItems& operator=(const ResultItems&) = delete;
  ~ResultItems() {
    while (!rest_.empty()) {
      DLManagedTensorVersioned* tensor = Take();
      if (tensor != nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
    }
  }

  size_t size() const { return rest_.size(); }

  // Null if the item is not a tensor.
  DLManagedTensorVersioned* Take() {
    const AotiValue& item = rest_.front();
    rest_ = rest_.subspan(1);
    return item.kind == AOTI_VALUE_TENSOR ? item.as.tensor : nullptr;
  }

 private:
  std::span<const AotiValue> rest_;
};

bool IsOfType(const AotiValue& value, const schemas::OpType& type) {
  if (value.kind == AOTI_VALUE_NONE) return type.optional;
  if (type.base == schemas::BaseType::kTensor) {
    return value.kind == (type.is_list ? AOTI_VALUE_LIST : AOTI_VALUE_TENSOR);
  }
  return value.kind == AOTI_VALUE_INT && !type.is_list &&
         (type.base == schemas::BaseType::kInt || type.base == schemas::BaseType::kBool);
}

bool OverlapsAny(const shim::Tensor& tensor, std::span<const AotiValue> values) {
  return std::ranges::any_of(values, [&](const AotiValue& value) {
    if (value.kind == AOTI_VALUE_LIST) return OverlapsAny(tensor, ItemsOf(value));
    return value.kind == AOTI_VALUE_TENSOR && tensor.storage() != LentTensor(value).storage() &&
           shim::MayOverlap(tensor, LentTensor(value));
  });
}

// That of the first tensor on a GPU, or else the CPU if there are any tensors.
std::optional<Device> DeviceOf(std::span<const AotiValue> values) {
  std::optional<Device> found;
  for (const AotiValue& value : values) {
    for (const AotiValue& item : ItemsOf(value)) {
      if (item.kind != AOTI_VALUE_TENSOR) continue;
      found = LentTensor(item).device();
      if (found->type != DeviceType::kCpu) return found;
    }
  }
  return found;
}

}  // namespace

AotiValue LendTensor(const shim::Tensor& tensor, bool writable,
                     DLManagedTensorVersioned& description) {
  description = {{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                 const_cast<shim::Tensor*>(&tensor),
                 KeepLentTensor,
                 writable ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY,
                 shim::DescribeAsDLPack(tensor)};
  return detail::TensorValue(&description);
}

DLManagedTensorVersioned* KeepArgument(const DLManagedTensorVersioned& argument) {
  if (argument.deleter != KeepLentTensor) {
    Fail(ErrorCode::kInvalidArgument, "this tensor is no argument of an op");
  }
  const auto& tensor = *static_cast<const shim::Tensor*>(argument.manager_ctx);
  if (tensor.storage().kind() == shim::StorageKind::kBorrowed) return nullptr;
  DLManagedTensorVersioned* const kept = shim::ExportToDLPack(tensor);
  kept->flags = argument.flags;
  return kept;
}

OpCall::OpCall(const Op& op, const OpEnvironment& environment) noexcept
    : AotiOpContext{sizeof(AotiOpContext),
                    &Host(),
                    nullptr,
                    {static_cast<int32_t>(environment.device.type), environment.device.index}},
      op_(op),
      environment_(environment) {}

const OpEnvironment* OpCall::CurrentEnvironment() noexcept { return current_environment; }

// A CUDA model may give an op host tensors too.
void OpCall::ChooseDevice() {
  const Device usual = op_.RunsOn(DeviceType::kCuda) ? environment_.device : Device();
  const Device chosen = DeviceOf(arguments_).value_or(usual);
  if (!op_.RunsOn(chosen.type))
    Fail(ErrorCode::kUnsupported, "it has no kernel for ", Device{chosen.type});
  device = {static_cast<int32_t>(chosen.type), chosen.index};
  // A model may have moved to another stream than the one that it was given.
  if (shim::IsGpu(chosen)) stream = shim::cuda::LoadLibrary().CurrentStream(chosen.index);
}

void OpCall::Run(std::span<const AotiValue> arguments, shim::ValueList* kept_results) {
  arguments_ = arguments;
  if (device.type != AOTI_DEVICE_CPU || !op_.RunsOn(DeviceType::kCpu)) ChooseDevice();
  kept_results_ = kept_results;
  const OpEnvironment*& current = current_environment;
  const OpEnvironment* outer = std::exchange(current, &environment_);
  int32_t status = 0;
  // The ABI forbids an exception here, but one from a C++ function is no reason to end the process.
  error_.Catch(
      [&] { status = op_.function(op_.state.get(), this, arguments.data(), arguments.size()); });
  current = outer;
  error_.ThrowIfFailed(status);
  const auto first_unset = static_cast<size_t>(std::countr_one(results_set_));
  if (first_unset < op_.schema.results.size()) Fail(kFailed, "it did not set result ", first_unset);
}

void OpCall::SetResult(size_t index, const AotiValue& value) {
  ResultItems items(value);
  const std::vector<schemas::OpType>& types = op_.schema.results;
  if (index >= types.size())
    Fail(kFailed, "it set result ", index, ", but declares ", types.size(), " results");
  if ((results_set_ >> index & 1) != 0) Fail(kFailed, "it set result ", index, " twice");
  if (!IsOfType(value, types[index])) {
    Fail(kFailed, "result ", index, " must be ", types[index], ", but it is ",
         value.kind == AOTI_VALUE_NONE ? "None" : "a value of another type");
  }
  results_set_ |= uint64_t{1} << index;

  std::vector<shim::Tensor> tensors;  // Only if they are kept.
  if (value.kind == AOTI_VALUE_NONE) {
    OnNone(index);
  } else if (value.kind == AOTI_VALUE_INT) {
    OnInt(index, value.as.integer);
  } else {
    if (value.kind == AOTI_VALUE_LIST) OnList(index, items.size());
    for (size_t element = 0; items.size() > 0; ++element) {
      shim::Tensor tensor = Adopt(items.Take());
      if (kept_results_ != nullptr) tensors.push_back(tensor);
      OnTensor(index, element, std::move(tensor));
    }
  }
  if (kept_results_ != nullptr) KeepResult(index, value, tensors);
}

void OpCall::KeepResult(size_t index, const AotiValue& value,
                        const std::vector<shim::Tensor>& tensors) {
  if (value.kind == AOTI_VALUE_NONE) kept_results_->Add(std::nullopt);
  if (value.kind == AOTI_VALUE_INT) kept_results_->Add(value.as.integer);
  if (value.kind == AOTI_VALUE_TENSOR) kept_results_->Add(tensors.front());
  if (value.kind == AOTI_VALUE_LIST) kept_results_->Add(tensors);
  kept_results_->MoveLastTo(index);
}

shim::Tensor OpCall::Adopt(DLManagedTensorVersioned* tensor) const {
  if (tensor == nullptr) Fail(kFailed, "it returned None in place of a tensor");
  if (tensor->deleter == KeepLentTensor)
    Fail(kFailed, "it returned one of its arguments; return a copy");
  const bool foreign = !shim::IsExported(*tensor);
  shim::Tensor result = shim::AdoptDLPack(tensor);
  // A plugin's wrapper of an argument's memory does not keep that memory alive.
  if (foreign && OverlapsAny(result, arguments_)) result = shim::Clone(result);
  return result;
}

}  // namespace aoti::proxy
