#include "aoti_shim/adapter/value_list.h"

#include <algorithm>
#include <string>
#include <utility>

#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/core/weight_home.h"

namespace aoti::shim {
namespace {

struct DescribedTensor {
  Tensor tensor;
  DLManagedTensorVersioned description;
};

uint32_t LengthOf(const auto& list) { return static_cast<uint32_t>(list.size()); }

}  // namespace

ValueList::ValueList() = default;

ValueList::~ValueList() = default;

template <typename T>
T& ValueList::Keep(T object) {
  return *static_cast<T*>(kept_.emplace_back(std::make_shared<T>(std::move(object))).get());
}

AotiValue ValueList::ValueOf(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  DescribedTensor& kept = Keep(DescribedTensor{KeptReadable(tensor)});
  kept.description = {.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                      .flags = DLPACK_FLAG_BITMASK_READ_ONLY,
                      .dl_tensor = DescribeAsDLPack(kept.tensor)};
  return {AOTI_VALUE_TENSOR, 0, {.tensor = &kept.description}};
}

void ValueList::Add(std::nullopt_t) { values_.emplace_back(); }

void ValueList::Add(const Tensor& tensor) { values_.push_back(ValueOf(tensor)); }

void ValueList::Add(const std::vector<Tensor>& tensors) {
  std::vector<AotiValue>& items = Keep(std::vector<AotiValue>(tensors.size()));
  std::ranges::transform(tensors, items.begin(), [&](const Tensor& item) { return ValueOf(item); });
  values_.push_back({AOTI_VALUE_LIST, LengthOf(items), {.items = items.data()}});
}

void ValueList::Add(IntSpan numbers) {
  values_.push_back(
      {AOTI_VALUE_INT_LIST, LengthOf(numbers), {.integers = Keep(numbers.ToVector()).data()}});
}

void ValueList::Add(Span<double> numbers) {
  values_.push_back(
      {AOTI_VALUE_FLOAT_LIST, LengthOf(numbers), {.reals = Keep(numbers.ToVector()).data()}});
}

void ValueList::Add(std::string_view text) {
  values_.push_back(
      {AOTI_VALUE_STRING, LengthOf(text), {.string = Keep(std::string(text)).c_str()}});
}

void ValueList::Add(double number) { values_.push_back({AOTI_VALUE_FLOAT, 0, {.real = number}}); }

void ValueList::Add(Device device) {
  values_.push_back(
      {AOTI_VALUE_DEVICE, 0, {.device = {static_cast<int32_t>(device.type), device.index}}});
}

void ValueList::AddInteger(int32_t kind, int64_t number) {
  values_.push_back({kind, 0, {.integer = number}});
}

void ValueList::MoveLastTo(size_t index) {
  const AotiValue last = values_.back();
  values_.pop_back();
  values_.resize(std::max(values_.size(), index + 1));
  values_[index] = last;
}

}  // namespace aoti::shim
