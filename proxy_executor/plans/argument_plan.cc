#include "proxy_executor/plans/argument_plan.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "aoti_shim/core/device_backend.h"
#include "base/fail.h"
#include "proxy_executor/plans/argument_type.h"
#include "proxy_executor/registry/op_call.h"

namespace aoti::proxy {
namespace {

using schemas::BaseType;
using schemas::Literal;
using schemas::OpParameter;
using schemas::OpType;
using schemas::fb::Argument;

AotiValue IntegerValue(BaseType base, int64_t number) {
  int32_t kind = AOTI_VALUE_INT;
  if (base == BaseType::kBool) kind = AOTI_VALUE_BOOL;
  if (base == BaseType::kDType) kind = AOTI_VALUE_DTYPE;
  if (base == BaseType::kLayout) kind = AOTI_VALUE_LAYOUT;
  if (base == BaseType::kMemoryFormat) kind = AOTI_VALUE_MEMORY_FORMAT;
  return {kind, 0, {.integer = number}};
}

AotiValue FloatValue(double number) { return {AOTI_VALUE_FLOAT, 0, {.real = number}}; }

AotiValue DeviceValue(int32_t type, int32_t index) {
  return {AOTI_VALUE_DEVICE, 0, {.device = {type, index}}};
}

template <typename T>
std::vector<T> Unpack(const std::vector<Literal>& items) {
  std::vector<T> numbers;
  numbers.reserve(items.size());
  for (const Literal& item : items) numbers.push_back(std::get<T>(item.value));
  return numbers;
}

// The node's argument for each parameter, or null where it is omitted.
std::vector<const Argument*> MatchArguments(const schemas::fb::Node& node,
                                            const schemas::OpSchema& schema) {
  const std::vector<OpParameter>& parameters = schema.parameters;
  if (!schema.is_named() && node.inputs()->size() != parameters.size()) {
    Fail(ErrorCode::kInvalidArgument, "it takes ", parameters.size(),
         " arguments, and the model passes ", node.inputs()->size(),
         node.inputs()->size() < parameters.size()
             ? " (to fill in those it omits, define the op with a schema that has defaults)"
             : "");
  }
  std::vector<const Argument*> matched(parameters.size());
  std::vector<std::string> problems;
  size_t next = 0;
  for (const Argument* argument : *node.inputs()) {
    const std::string_view name = Text(argument->name());
    size_t position = next;
    while (schema.is_named() && position < parameters.size() && parameters[position].name != name)
      ++position;
    if (position == parameters.size()) {
      problems.push_back(
          Concat("the model passes \"", name, "\", which it does not take in that place"));
      continue;
    }
    next = position + 1;
    matched[position] = argument;
    if (Accepts(parameters[position].type, *argument)) continue;
    const std::optional<OpType> given = TypeOf(*argument);
    problems.push_back(Concat("argument ", position, " (", name, "): it takes ",
                              parameters[position].type, ", and the model passes ",
                              given ? Concat(*given) : "None"));
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (matched[i] != nullptr || parameters[i].default_value) continue;
    problems.push_back(
        Concat("the model does not pass \"", parameters[i].name, "\", which has no default"));
  }
  if (!problems.empty()) Fail(ErrorCode::kInvalidArgument, Join(problems, "; "));
  return matched;
}

}  // namespace

ArgumentPlan::ArgumentPlan(const schemas::fb::Node& node, const schemas::OpSchema& schema)
    : num_arguments_(schema.parameters.size()), values_(num_arguments_) {
  const std::vector<const Argument*> matched = MatchArguments(node, schema);
  for (size_t i = 0; i < num_arguments_; ++i) {
    const OpParameter& parameter = schema.parameters[i];
    const std::string_view name = schema.is_named() ? parameter.name : Text(matched[i]->name());
    names_.push_back(KeepString(name).as.string);
    if (matched[i] != nullptr) {
      PlanGiven(i, *matched[i], parameter.type);
    } else {
      PlanDefault(i, parameter.default_value.value_or(Literal()), parameter.type);
    }
  }
}

void ArgumentPlan::PlanGiven(size_t value, const Argument& argument, const OpType& type) {
  if (!TypeOf(argument)) return;
  const auto length = static_cast<uint32_t>(schemas::CountValues(argument));
  if (!type.is_list) {
    PlanElement(value, argument, 0, type);
  } else if (type.base == BaseType::kInt) {
    values_[value] = {AOTI_VALUE_INT_LIST, length, {}};
    TakeInts(value, length);
  } else if (type.base == BaseType::kFloat) {
    std::vector<double> numbers(length);
    for (uint32_t i = 0; i < length; ++i) numbers[i] = argument.floats()->Get(i);
    values_[value] = KeepFloats(std::move(numbers));
  } else {
    const size_t first = AddList(value, length);
    for (uint32_t i = 0; i < length; ++i) PlanElement(first + i, argument, i, type);
  }
}

void ArgumentPlan::PlanElement(size_t value, const Argument& argument, uint32_t index,
                               const OpType& type) {
  const BaseType base = TypeOf(argument).value_or(type).base;
  AotiValue& planned = values_[value];
  switch (base) {
    case BaseType::kTensor:
      if (!Text(argument.tensors()->Get(index)).empty())
        tensors_.push_back({value, type.is_mutable});
      break;
    case BaseType::kInt:  // A call passes every int, even a constant.
      planned = IntegerValue(base, 0);
      TakeInts(value, 1);
      break;
    case BaseType::kFloat:
      planned = FloatValue(argument.floats()->Get(index));
      break;
    case BaseType::kBool:
      planned = IntegerValue(base, argument.bools()->Get(index) != 0 ? 1 : 0);
      break;
    case BaseType::kString:
      planned = KeepString(Text(argument.strings()->Get(index)));
      break;
    case BaseType::kDType:
      planned = IntegerValue(base, static_cast<int64_t>(argument.dtype()));
      break;
    case BaseType::kLayout:
      planned = IntegerValue(base, static_cast<int64_t>(argument.layout()));
      break;
    case BaseType::kMemoryFormat:
      planned = IntegerValue(base, static_cast<int64_t>(argument.memory_format()));
      break;
    case BaseType::kDevice:
      planned = DeviceValue(static_cast<int32_t>(argument.device_type()), argument.device_index());
      break;
    case BaseType::kScalar:
    case BaseType::kGenerator:
      break;  // No argument has these types.
  }
}

void ArgumentPlan::PlanDefault(size_t value, const Literal& literal, const OpType& type) {
  if (const auto* number = std::get_if<int64_t>(&literal.value)) {
    values_[value] = IntegerValue(type.base, *number);
    if (values_[value].kind == AOTI_VALUE_INT) ++num_ints_with_defaults_;
  } else if (const auto* flag = std::get_if<bool>(&literal.value)) {
    values_[value] = IntegerValue(BaseType::kBool, *flag ? 1 : 0);
  } else if (const auto* real = std::get_if<double>(&literal.value)) {
    values_[value] = FloatValue(*real);
  } else if (const auto* text = std::get_if<std::string>(&literal.value)) {
    if (type.base == BaseType::kDevice) {
      const Device device = shim::ParseDevice(*text);
      values_[value] = DeviceValue(static_cast<int32_t>(device.type), device.index);
    } else {
      values_[value] = KeepString(*text);
    }
  } else if (const auto* items = std::get_if<std::vector<Literal>>(&literal.value)) {
    if (type.base == BaseType::kInt) {
      const int64_t* numbers = int_lists_.emplace_back(Unpack<int64_t>(*items)).data();
      values_[value] = {
          AOTI_VALUE_INT_LIST, static_cast<uint32_t>(items->size()), {.integers = numbers}};
      num_ints_with_defaults_ += items->size();
    } else if (type.base == BaseType::kFloat) {
      values_[value] = KeepFloats(Unpack<double>(*items));
    } else {
      size_t item = AddList(value, items->size());
      for (const Literal& element : *items) PlanDefault(item++, element, type);
    }
  }
}

void ArgumentPlan::TakeInts(size_t value, size_t count) {
  ints_.push_back({value, num_ints_, num_ints_with_defaults_});
  num_ints_ += count;
  num_ints_with_defaults_ += count;
}

size_t ArgumentPlan::AddList(size_t value, size_t length) {
  const size_t first = values_.size();
  values_[value] = {AOTI_VALUE_LIST, static_cast<uint32_t>(length), {}};
  values_.resize(first + length);
  lists_.push_back({value, first});
  return first;
}

AotiValue ArgumentPlan::KeepString(std::string_view text) {
  return {AOTI_VALUE_STRING,
          static_cast<uint32_t>(text.size()),
          {.string = strings_.emplace_back(text).c_str()}};
}

AotiValue ArgumentPlan::KeepFloats(std::vector<double> numbers) {
  const std::vector<double>& kept = float_lists_.emplace_back(std::move(numbers));
  return {AOTI_VALUE_FLOAT_LIST, static_cast<uint32_t>(kept.size()), {.reals = kept.data()}};
}

std::span<const AotiValue> ArgumentPlan::Fill(const int64_t* ints, bool with_defaults,
                                              const AtenTensorHandle* handles, AotiValue* values,
                                              DLManagedTensorVersioned* descriptions) const {
  std::ranges::copy(values_, values);
  for (const IntPatch& patch : ints_) {
    const int64_t* first = ints + (with_defaults ? patch.slot_with_defaults : patch.slot);
    AotiValue& value = values[patch.value];
    if (value.kind == AOTI_VALUE_INT_LIST) {
      value.as.integers = first;
    } else {
      value.as.integer = *first;
    }
  }
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const shim::Tensor& tensor = shim::Unwrap(handles[i]);
    if (tensors_[i].writable) tensor.CheckWritable();
    values[tensors_[i].value] = LendTensor(tensor, tensors_[i].writable, descriptions[i]);
  }
  for (const ListPatch& patch : lists_) values[patch.value].as.items = values + patch.first_item;
  return {values, num_arguments_};
}

}  // namespace aoti::proxy
