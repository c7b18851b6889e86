#include "schemas/op_calls.h"

#include <algorithm>
#include <type_traits>

#include "base/fail.h"
#include "schemas/enum_tables.h"

namespace aoti::schemas {
namespace {

constexpr ErrorCode kBad = ErrorCode::kBadFormat;

template <typename Enum, typename Values>
void VerifyEnum(Enum value, const Values& known, std::string_view what) {
  if (std::ranges::find(known, value) == std::end(known)) {
    Fail(kBad, "unknown ", what, ' ', static_cast<int32_t>(value));
  }
}

// Returns how many there are.
template <typename Item>
size_t VerifyValues(const flatbuffers::Vector<Item>* values, bool singular) {
  if (values == nullptr) Fail(kBad, "its values are missing");
  if (singular && values->size() != 1) Fail(kBad, "expected 1 value, found ", values->size());
  // FlatBuffers' verifier aligns only a vector's length, to 4 bytes.
  if constexpr (std::is_arithmetic_v<Item>) {
    if (!values->empty() && reinterpret_cast<uintptr_t>(values->Data()) % alignof(Item) != 0) {
      Fail(kBad, "its values are not aligned");
    }
  }
  return values->size();
}

void VerifyArguments(const fb::Node& node, bool inputs) {
  const auto& arguments = inputs ? *node.inputs() : *node.outputs();
  for (flatbuffers::uoffset_t i = 0; i < arguments.size(); ++i) {
    try {
      if (inputs && arguments[i]->name() == nullptr) Fail(kBad, "it has no name");
      VerifyArgument(*arguments[i]);
    } catch (const Error&) {
      RethrowWithContext(Concat("node ", node.name()->string_view(), " (",
                                node.target()->string_view(),
                                "): ", inputs ? "argument " : "result ", i));
    }
  }
}

}  // namespace

size_t CountValues(const fb::Argument& argument) {
  return SizeOf(argument.ints()) + SizeOf(argument.floats()) + SizeOf(argument.bools()) +
         SizeOf(argument.strings()) + SizeOf(argument.tensors());
}

void VerifyArgument(const fb::Argument& argument) {
  using enum fb::ArgumentKind;
  const fb::ArgumentKind kind = argument.kind();
  VerifyEnum(kind, fb::EnumValuesArgumentKind(), "kind");
  VerifyEnum(argument.dtype(), fb::EnumValuesDType(), "dtype");
  VerifyEnum(argument.layout(), fb::EnumValuesLayout(), "layout");
  VerifyEnum(argument.memory_format(), fb::EnumValuesMemoryFormat(), "memory format");
  VerifyEnum(argument.device_type(), fb::EnumValuesDeviceType(), "device type");
  if (argument.device_index() < -1) Fail(kBad, "its device index is ", argument.device_index());

  size_t count = 0;
  switch (kind) {
    case kUnknown:
      Fail(kBad, "it has no kind");
    case kInt:
    case kInts:
    case kSymInt:
    case kSymInts:
      count = VerifyValues(argument.ints(), kind == kInt || kind == kSymInt);
      break;
    case kFloat:
    case kFloats:
      count = VerifyValues(argument.floats(), kind == kFloat);
      break;
    case kBool:
    case kBools:
      count = VerifyValues(argument.bools(), kind == kBool);
      break;
    case kString:
    case kStrings:
      count = VerifyValues(argument.strings(), kind == kString);
      break;
    case kOptionalTensor:
    case kOptionalTensors:
      count = VerifyValues(argument.tensors(), kind == kOptionalTensor);
      break;
    case kTensor:
    case kTensors:
      count = VerifyValues(argument.tensors(), kind == kTensor);
      for (const flatbuffers::String* name : *argument.tensors()) {
        if (name->empty()) Fail(kBad, "a tensor has no name");
      }
      break;
    default:
      break;
  }
  if (CountValues(argument) != count) Fail(kBad, "it has values of another kind");
}

void VerifyNode(const fb::Node& node) {
  VerifyArguments(node, /*inputs=*/true);
  VerifyArguments(node, /*inputs=*/false);
}

const fb::OpCalls& VerifyOpCalls(std::span<const uint8_t> bytes) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(int64_t) != 0) {
    Fail(kBad, "the serialized op calls are not aligned to 8 bytes");
  }
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) {
    Fail(kBad, "the serialized op calls are too large: ", bytes.size(), " bytes");
  }
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  if (!fb::VerifyOpCallsBuffer(verifier)) Fail(kBad, "the serialized op calls are damaged");
  const fb::OpCalls& calls = *fb::GetOpCalls(bytes.data());
  for (const fb::Node* node : *calls.nodes()) VerifyNode(*node);
  return calls;
}

std::string_view TagName(fb::ArgumentKind kind) {
  for (const auto& tag : kArgumentTags) {
    if (tag.value == kind) return tag.serialized;
  }
  return "unknown";
}

}  // namespace aoti::schemas
