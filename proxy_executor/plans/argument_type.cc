#include "proxy_executor/plans/argument_type.h"

#include <algorithm>

#include "base/fail.h"

namespace aoti::proxy {
namespace {

using schemas::BaseType;
using schemas::OpType;
using Kind = schemas::fb::ArgumentKind;

bool HoldsNone(const schemas::fb::Argument& argument) {
  return std::any_of(argument.tensors()->begin(), argument.tensors()->end(),
                     [](const flatbuffers::String* name) { return Text(name).empty(); });
}

}  // namespace

std::optional<OpType> TypeOf(const schemas::fb::Argument& argument) {
  switch (argument.kind()) {
    case Kind::kNone:
      return std::nullopt;
    case Kind::kTensor:
      return OpType{BaseType::kTensor};
    case Kind::kOptionalTensor:
      return HoldsNone(argument) ? std::nullopt : std::optional(OpType{BaseType::kTensor});
    case Kind::kTensors:
    case Kind::kOptionalTensors:
      return OpType{
          .base = BaseType::kTensor, .is_list = true, .optional_elements = HoldsNone(argument)};
    case Kind::kInt:
    case Kind::kSymInt:
      return OpType{BaseType::kInt};
    case Kind::kInts:
    case Kind::kSymInts:
      return OpType{BaseType::kInt, true};
    case Kind::kFloat:
    case Kind::kFloats:
      return OpType{BaseType::kFloat, argument.kind() == Kind::kFloats};
    case Kind::kBool:
    case Kind::kBools:
      return OpType{BaseType::kBool, argument.kind() == Kind::kBools};
    case Kind::kString:
    case Kind::kStrings:
      return OpType{BaseType::kString, argument.kind() == Kind::kStrings};
    case Kind::kScalarType:
      return OpType{BaseType::kDType};
    case Kind::kLayout:
      return OpType{BaseType::kLayout};
    case Kind::kMemoryFormat:
      return OpType{BaseType::kMemoryFormat};
    case Kind::kDevice:
      return OpType{BaseType::kDevice};
    case Kind::kCustomObj:
      Fail(ErrorCode::kUnsupported, "its argument \"", Text(argument.name()),
           "\" is a Torchbind object, which only libtorch can hold");
    default:
      Fail(ErrorCode::kUnsupported, "its argument \"", Text(argument.name()), "\" has the kind ",
           schemas::TagName(argument.kind()), ", which no op can take");
  }
}

bool Accepts(const OpType& type, const schemas::fb::Argument& argument) {
  const std::optional<OpType> given = TypeOf(argument);
  if (!given) return type.optional;
  if (given->is_list != type.is_list) return false;
  // Older versions give an empty list the tag of an arbitrary element type.
  if (given->is_list && schemas::CountValues(argument) == 0) return true;
  if (given->optional_elements && !type.optional_elements) return false;
  const bool is_number = given->base == BaseType::kInt || given->base == BaseType::kFloat ||
                         given->base == BaseType::kBool;
  return given->base == type.base || (is_number && type.base == BaseType::kScalar);
}

}  // namespace aoti::proxy
