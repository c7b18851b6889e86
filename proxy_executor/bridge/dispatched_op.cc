#include "proxy_executor/bridge/dispatched_op.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <ranges>
#include <tuple>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/dlpack.h"
#include "base/fail.h"
#include "proxy_executor/bridge/crossing.h"
#include "proxy_executor/registry/op_call.h"

namespace aoti::proxy::bridge {
namespace {

using schemas::BaseType;
using schemas::OpType;

[[noreturn]] void FailForLackOfAdapter(std::string_view reason) {
  Fail(ErrorCode::kUnsupported, reason,
       ", which libtorch's C functions cannot carry; build share/aoti/libtorch_adapter.cc as its "
       "first lines say, and pass that library with --ops");
}

// torch_call_dispatcher converts the first result by the type of the last, and so on.
bool HasMixedResults(const schemas::OpSchema& schema) {
  const auto form = [](const OpType& type) {
    return std::tuple(type.base, type.optional, type.is_list, type.optional_elements);
  };
  return !std::ranges::equal(schema.results, std::views::reverse(schema.results), {}, form, form);
}

// What the adapter makes of each result.
constexpr OpType kAdaptedResult = {
    .base = BaseType::kTensor, .is_list = true, .optional_elements = true};

template <typename T>
T* AsPointer(Value value) {
  return reinterpret_cast<T*>(value);  // NOLINT(performance-no-int-to-ptr)
}

class DispatchedOp {
 public:
  DispatchedOp(const Libtorch& torch, Adapter adapter, std::string_view name,
               schemas::OpSchema schema)
      : torch_(torch), adapter_(adapter), name_(name), schema_(std::move(schema)) {}

  int32_t Run(AotiOpContext* context, std::span<const AotiValue> arguments) {
    const OpName& target = TargetFor(arguments);
    Crossing crossing(torch_);
    std::vector<Value> stack(std::max(arguments.size(), schema_.results.size()));
    for (size_t i = 0; i < arguments.size(); ++i) {
      stack[i] = Box(arguments[i], schema_.parameters[i].type, crossing);
    }
    torch_.Dispatch(target, stack.data());
    const bool is_adapted = &target != &name_;

    // All are owned before any is examined, so that a failure loses none.
    std::vector<std::vector<std::shared_ptr<TheirTensor>>> tensors(schema_.results.size());
    for (size_t i = 0; i < tensors.size(); ++i) {
      const OpType& type = is_adapted ? kAdaptedResult : schema_.results[i];
      if (type.base == BaseType::kTensor) Unbox(stack[i], type, crossing, tensors[i]);
    }
    for (size_t i = 0; i < tensors.size(); ++i) {
      std::vector<shim::Tensor> ours;
      ours.reserve(tensors[i].size());
      for (std::shared_ptr<TheirTensor>& tensor : tensors[i])
        ours.push_back(crossing.Take(std::move(tensor)));
      if (is_adapted && schema_.results[i].base != BaseType::kTensor) {
        stack[i] = shim::Item<int64_t>(ours.at(0));
        ours.clear();
      }
      if (const int32_t status = SetResult(context, i, stack[i], ours)) return status;
    }
    return 0;
  }

 private:
  // The op itself, or else an alias of it from the adapter.
  const OpName& TargetFor(std::span<const AotiValue> arguments) {
    std::string kinds;
    bool has_number = false;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (schema_.parameters[i].type.base != BaseType::kScalar) continue;
      const int32_t kind = arguments[i].kind;
      kinds += kind == AOTI_VALUE_FLOAT ? 'f' : kind == AOTI_VALUE_BOOL ? 'b' : 'i';
      has_number |= kind != AOTI_VALUE_NONE;
    }
    if (!has_number && !has_mixed_results_) return name_;
    if (adapter_ == nullptr) FailForLackOfAdapter("it takes a Scalar");

    static std::mutex mutex;  // The adapter defines one op at a time.
    static int64_t next_alias = 0;
    const std::scoped_lock lock(mutex);
    if (const auto found = aliases_.find(kinds); found != aliases_.end()) return found->second;
    const std::string alias = Concat("aoti_bridge::op", next_alias++);
    if (const char* error =
            adapter_(name_.name.c_str(), name_.overload.c_str(), alias.c_str(), kinds.c_str())) {
      Fail(ErrorCode::kUnsupported, "the adapter failed: ", error);
    }
    return aliases_.emplace(kinds, alias).first->second;
  }

  Value Box(const AotiValue& value, OpType type, Crossing& crossing) const {
    if (value.kind == AOTI_VALUE_NONE) return 0;
    if (std::exchange(type.optional, false)) {
      const Value inner = Box(value, type, crossing);
      Value* cell = nullptr;
      torch_.Check(torch_.new_cell(&cell));
      *cell = inner;
      return reinterpret_cast<Value>(cell);
    }
    if (type.is_list)
      return BoxList(value, {.base = type.base, .optional = type.optional_elements}, crossing);
    switch (value.kind) {
      case AOTI_VALUE_TENSOR:
        return reinterpret_cast<Value>(crossing.Lend(LentTensor(value)));
      case AOTI_VALUE_FLOAT:
        return std::bit_cast<Value>(value.as.real);
      case AOTI_VALUE_DEVICE:
        return static_cast<Value>(value.as.device.type) << 32 |
               static_cast<uint32_t>(value.as.device.index);
      case AOTI_VALUE_STRING: {
        TheirString* text = nullptr;
        torch_.Check(torch_.new_string(value.as.string, value.size, &text));
        return reinterpret_cast<Value>(text);
      }
      default:
        return value.as.integer;
    }
  }

  Value BoxList(const AotiValue& value, const OpType& element, Crossing& crossing) const {
    TheirList* list = nullptr;
    torch_.Check(torch_.new_list(value.size, &list));
    for (size_t i = 0; i < value.size; ++i) {
      torch_.Check(torch_.push_back(list, value.kind == AOTI_VALUE_INT_LIST ? value.as.integers[i]
                                          : value.kind == AOTI_VALUE_FLOAT_LIST
                                              ? std::bit_cast<Value>(value.as.reals[i])
                                              : Box(value.as.items[i], element, crossing)));
    }
    return reinterpret_cast<Value>(list);
  }

  // Appends the tensors of a result, with null for None, and frees what held them.
  void Unbox(Value value, OpType type, const Crossing& crossing,
             std::vector<std::shared_ptr<TheirTensor>>& tensors) const {
    if (value != 0 && std::exchange(type.optional, false)) {
      Unbox(*AsPointer<Value>(value), type, crossing, tensors);
      torch_.delete_cell(AsPointer<Value>(value));
    } else if (value != 0 && type.is_list) {
      size_t size = 0;
      torch_.list_size(AsPointer<TheirList>(value), &size);
      for (size_t i = 0; i < size; ++i) {
        Value item = 0;
        torch_.list_item(AsPointer<TheirList>(value), i, &item);
        Unbox(item, {.optional = type.optional_elements}, crossing, tensors);
      }
      torch_.delete_list(AsPointer<TheirList>(value));
    } else {
      tensors.push_back(crossing.Own(AsPointer<TheirTensor>(value)));
    }
  }

  int32_t SetResult(AotiOpContext* context, size_t index, Value value,
                    std::vector<shim::Tensor>& tensors) const {
    const OpType& type = schema_.results[index];
    std::vector<AotiValue> items;
    items.reserve(tensors.size());
    for (shim::Tensor& tensor : tensors) {
      // An op cannot return an undefined tensor.
      if (!tensor.defined() && !type.optional && !type.optional_elements)
        tensor = shim::Tensor::Empty(DType::kFloat32, shim::Dims{0});
      items.push_back(detail::TensorValue(tensor.defined() ? shim::ExportToDLPack(std::move(tensor))
                                                           : nullptr));
    }
    AotiValue result = {
        AOTI_VALUE_LIST, static_cast<uint32_t>(items.size()), {.items = items.data()}};
    if (type.base != BaseType::kTensor) {
      result = {
          AOTI_VALUE_INT,
          0,
          {.integer = static_cast<int64_t>(type.base == BaseType::kBool ? value & 1 : value)}};
    } else if (!type.is_list) {
      result = items.front();
    }
    return context->host->set_result(context, index, &result);
  }

  const Libtorch& torch_;
  Adapter adapter_;
  OpName name_;
  schemas::OpSchema schema_;
  bool has_mixed_results_ = HasMixedResults(schema_);
  std::map<std::string, OpName> aliases_;
};

}  // namespace

Op MakeDispatchedOp(const Libtorch& torch, Adapter adapter, std::string_view name,
                    const std::string& schema) {
  Op op{.name = std::string(name), .schema = schemas::ParseOpSchema(schema)};
  for (const schemas::OpParameter& parameter : op.schema.parameters) {
    if (parameter.type.base != BaseType::kScalar) continue;
    if (parameter.type.is_list) Fail(ErrorCode::kUnsupported, "it takes a list of Scalars");
    if (adapter == nullptr && !parameter.type.optional) FailForLackOfAdapter("it takes a Scalar");
  }
  for (const OpType& type : op.schema.results) {
    const bool is_number = (type.base == BaseType::kInt || type.base == BaseType::kBool) &&
                           !type.is_list && !type.optional;
    if (type.base == BaseType::kTensor ? type.is_list && type.optional : !is_number)
      Fail(ErrorCode::kUnsupported, "it returns a ", type);
  }
  if (adapter == nullptr && HasMixedResults(op.schema))
    FailForLackOfAdapter("it has results of several types");
  if (op.schema.results.size() > kMaxResults)
    Fail(ErrorCode::kUnsupported, "it has more than ", kMaxResults, " results");
  op.state = std::make_shared<DispatchedOp>(torch, adapter, name, op.schema);
  // OpCall::Run, the only caller, turns an exception into the call's error.
  op.function = [](void* state, AotiOpContext* context, const AotiValue* arguments, size_t count) {
    return static_cast<DispatchedOp*>(state)->Run(context, {arguments, count});
  };
  return op;
}

}  // namespace aoti::proxy::bridge
