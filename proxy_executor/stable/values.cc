#include "proxy_executor/stable/values.h"

#include <bit>

#include "aoti_shim/adapter/adapter.h"
#include "base/fail.h"
#include "proxy_executor/registry/op_call.h"

namespace aoti::proxy::stable {
namespace {

using schemas::BaseType;
using schemas::OpType;

OpType Present(OpType type) {
  type.optional = false;
  return type;
}

OpType ElementOf(const OpType& list) {
  return {.base = list.base, .optional = list.optional_elements, .is_mutable = list.is_mutable};
}

[[noreturn]] void FailOnType(const OpType& type) {
  Fail(ErrorCode::kUnsupported, "PyTorch's stable ABI cannot pass a value of type ", type);
}

Value BoxList(const AotiValue& value, const OpType& type) {
  auto* list = new List;
  try {
    list->reserve(value.size);
    for (size_t i = 0; i < value.size; ++i) {
      if (value.kind == AOTI_VALUE_INT_LIST) {
        list->push_back(value.as.integers[i]);
      } else if (value.kind == AOTI_VALUE_FLOAT_LIST) {
        list->push_back(std::bit_cast<Value>(value.as.reals[i]));
      } else {
        list->push_back(Box(value.as.items[i], ElementOf(type)));
      }
    }
  } catch (...) {
    Release(FromPointer(list), type);
    throw;
  }
  return FromPointer(list);
}

AotiValue Integer(AotiValueKind kind, int64_t number) { return {kind, 0, {.integer = number}}; }

template <typename Container>
uint32_t LengthOf(const Container* container, const OpType& type) {
  if (container == nullptr) Fail(ErrorCode::kInvalidArgument, "got None for a ", type);
  if (container->size() > UINT32_MAX) Fail(ErrorCode::kUnsupported, "a ", type, " is too long");
  return static_cast<uint32_t>(container->size());
}

}  // namespace

Value Box(const AotiValue& value, const OpType& type) {
  if (value.kind == AOTI_VALUE_NONE) return 0;
  if (type.optional) return FromPointer(new Value(Box(value, Present(type))));
  if (type.is_list) return BoxList(value, type);
  switch (type.base) {
    case BaseType::kTensor:
      return FromPointer(shim::NewHandle(LentTensor(value)));
    case BaseType::kInt:
    case BaseType::kBool:
    case BaseType::kDType:
    case BaseType::kLayout:
    case BaseType::kMemoryFormat:
      return value.as.integer;
    case BaseType::kFloat:
      return std::bit_cast<Value>(value.as.real);
    case BaseType::kString:
      return FromPointer(new std::string(value.as.string, value.size));
    case BaseType::kDevice:
      return static_cast<Value>(value.as.device.type) << 32 |
             static_cast<uint32_t>(value.as.device.index);
    case BaseType::kScalar:
    case BaseType::kGenerator:
      break;
  }
  FailOnType(type);
}

void Release(Value value, const OpType& type) noexcept {
  if (value == 0) return;
  if (type.optional) {
    Release(*AsPointer<Value>(value), Present(type));
    delete AsPointer<Value>(value);
  } else if (type.is_list) {
    for (const Value item : *AsPointer<List>(value)) Release(item, ElementOf(type));
    delete AsPointer<List>(value);
  } else if (type.base == BaseType::kTensor) {
    shim::DeleteHandle(AsPointer<AtenTensorOpaque>(value));
  } else if (type.base == BaseType::kString) {
    delete AsPointer<std::string>(value);
  }
}

AotiValue ValueViewer::View(Value value, const OpType& type) {
  if (type.optional) {
    if (value == 0) return {};
    value = *AsPointer<Value>(value);
  }
  if (type.is_list) return ViewList(AsPointer<List>(value), type);
  const auto low_half = static_cast<int32_t>(value);
  switch (type.base) {
    case BaseType::kTensor:
      return ViewTensor(value, type);
    case BaseType::kInt:
      return Integer(AOTI_VALUE_INT, static_cast<int64_t>(value));
    case BaseType::kBool:
      return Integer(AOTI_VALUE_BOOL, static_cast<uint8_t>(value) != 0 ? 1 : 0);
    case BaseType::kDType:
      return Integer(AOTI_VALUE_DTYPE, static_cast<int32_t>(shim::ToDType(low_half)));
    case BaseType::kLayout:
      return Integer(AOTI_VALUE_LAYOUT, low_half);
    case BaseType::kMemoryFormat:
      return Integer(AOTI_VALUE_MEMORY_FORMAT, low_half);
    case BaseType::kFloat:
      return {AOTI_VALUE_FLOAT, 0, {.real = std::bit_cast<double>(value)}};
    case BaseType::kString: {
      const auto* text = AsPointer<std::string>(value);
      return {AOTI_VALUE_STRING, LengthOf(text, type), {.string = text->c_str()}};
    }
    case BaseType::kDevice:
      return {AOTI_VALUE_DEVICE, 0, {.device = {static_cast<int32_t>(value >> 32), low_half}}};
    case BaseType::kScalar:
    case BaseType::kGenerator:
      break;
  }
  FailOnType(type);
}

AotiValue ValueViewer::ViewList(const List* list, const OpType& type) {
  const uint32_t length = LengthOf(list, type);
  if (type.base == BaseType::kInt && !type.optional_elements) {
    return {
        AOTI_VALUE_INT_LIST, length, {.integers = reinterpret_cast<const int64_t*>(list->data())}};
  }
  if (type.base == BaseType::kFloat && !type.optional_elements) {
    std::vector<double>& reals = reals_.emplace_front();
    for (const Value item : *list) reals.push_back(std::bit_cast<double>(item));
    return {AOTI_VALUE_FLOAT_LIST, length, {.reals = reals.data()}};
  }
  std::vector<AotiValue>& items = lists_.emplace_front();
  for (const Value item : *list) items.push_back(View(item, ElementOf(type)));
  return {AOTI_VALUE_LIST, length, {.items = items.data()}};
}

AotiValue ValueViewer::ViewTensor(Value handle, const OpType& type) {
  auto* tensor = AsPointer<AtenTensorOpaque>(handle);
  if (type.optional && !shim::Slot(tensor).defined()) return {};
  return LendTensor(shim::Unwrap(tensor), type.is_mutable, tensors_.emplace_front());
}

}  // namespace aoti::proxy::stable
