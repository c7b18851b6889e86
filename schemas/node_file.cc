// Translates a package's JSON node file to the form of op_calls.fbs.

#include <algorithm>
#include <limits>
#include <optional>
#include <string>

#include "base/fail.h"
#include "base/json_document.h"
#include "base/newer_pytorch.h"
#include "base/source_text.h"
#include "schemas/enum_tables.h"
#include "schemas/op_calls.h"

namespace aoti::schemas {
namespace {

using Json = nlohmann::json;
using Builder = flatbuffers::FlatBufferBuilder;

constexpr ErrorCode kBad = ErrorCode::kBadFormat;

constexpr auto kNonFinite = std::to_array<Conversion<std::string_view, double>>({
    {"Infinity", std::numeric_limits<double>::infinity()},
    {"-Infinity", -std::numeric_limits<double>::infinity()},
    {"NaN", std::numeric_limits<double>::quiet_NaN()},
});

// Of the string literal that starts `text`, with its quotes.
size_t LiteralLength(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// Quotes the non-finite numbers that PyTorch 2.6 writes as bare words, and bounds the nesting.
std::string ToStrictJson(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  size_t depth = 0;
  while (!text.empty()) {
    const char c = text.front();
    const auto* word = std::ranges::find_if(
        kNonFinite, [&](const auto& row) { return text.starts_with(row.serialized); });
    if (word != kNonFinite.end()) {
      strict += Concat('"', word->serialized, '"');
      text.remove_prefix(word->serialized.size());
      continue;
    }
    if ((c == '[' || c == '{') && ++depth > kMaxNodeFileDepth) {
      Fail(kBad, "the node file is nested more than ", kMaxNodeFileDepth, " deep");
    }
    if ((c == ']' || c == '}') && depth > 0) --depth;
    const size_t length = c == '"' ? LiteralLength(text) : 1;
    strict += text.substr(0, length);
    text.remove_prefix(length);
  }
  return strict;
}

JsonDocument ParseJson(std::string_view text) {
  if (text.size() > kMaxNodeFileBytes) {
    Fail(kBad, "the node file has ", text.size(), " bytes; the limit is ", kMaxNodeFileBytes);
  }
  return JsonDocument(ToStrictJson(text));
}

[[noreturn]] void FailFinding(std::string_view expected, const Json& found) {
  Fail(kBad, "expected ", expected, ", found ",
       found.dump(-1, ' ', /*ensure_ascii=*/true).substr(0, 60));
}

const Json& Field(const Json& object, const char* name) {
  if (!object.is_object()) FailFinding(Concat("an object with \"", name, '"'), object);
  const auto found = object.find(name);
  if (found == object.end()) Fail(kBad, "the field \"", name, "\" is missing");
  return *found;
}

const Json::array_t& AsList(const Json& value) {
  if (!value.is_array()) FailFinding("a list", value);
  return value.get_ref<const Json::array_t&>();
}

std::string AsString(const Json& value) {
  if (!value.is_string()) FailFinding("a string", value);
  return value.get<std::string>();
}

int64_t AsInt(const Json& value) {
  if (!value.is_number_integer() || (value.is_number_unsigned() && value.get<int64_t>() < 0)) {
    FailFinding("a 64-bit integer", value);
  }
  return value.get<int64_t>();
}

int64_t AsSymInt(const Json& value) {
  return value.contains("as_name") ? 0 : AsInt(Field(value, "as_int"));
}

double AsFloat(const Json& value) {
  if (value.is_number()) return value.get<double>();
  const auto number = value.is_string() ? Deserialize(kNonFinite, AsString(value)) : std::nullopt;
  if (!number) FailFinding("a number", value);
  return *number;
}

uint8_t AsBool(const Json& value) {
  if (!value.is_boolean()) FailFinding("true or false", value);
  return value.get<bool>() ? 1 : 0;
}

std::string AsTensor(const Json& value) {
  std::string name = AsString(Field(value, "name"));
  if (name.empty()) FailFinding("a tensor with a name", value);
  return name;
}

std::string AsOptionalTensor(const Json& value) {
  return value.contains("as_none") ? std::string() : AsTensor(Field(value, "as_tensor"));
}

int32_t DeviceIndex(const Json& device) {
  const auto found = device.find("index");
  if (found == device.end() || found->is_null()) return -1;
  const int64_t index = AsInt(*found);
  if (index < -1 || index > std::numeric_limits<int32_t>::max()) {
    FailFinding("a device index", *found);
  }
  return static_cast<int32_t>(index);
}

template <typename Enum, typename Table, typename Serialized>
Enum Convert(const Table& table, const Serialized& serialized, std::string_view what) {
  const auto value = Deserialize(table, serialized);
  if (!value) {
    Fail(ErrorCode::kUnsupported, "unknown ", what, ' ', serialized, kFromNewerPyTorch);
  }
  return static_cast<Enum>(*value);
}

// Reads a list, or a singular value as a list of one.
template <typename Item>
std::optional<std::vector<Item>> Items(const Json& value, bool singular,
                                       Item (*read)(const Json&)) {
  if (singular) return std::vector<Item>{read(value)};
  std::vector<Item> items;
  for (const Json& item : AsList(value)) items.push_back(read(item));
  return items;
}

// The fields of an fb::Argument.
struct ArgumentFields {
  fb::ArgumentKind kind{};
  std::optional<std::vector<int64_t>> ints;
  std::optional<std::vector<double>> floats;
  std::optional<std::vector<uint8_t>> bools;
  std::optional<std::vector<std::string>> strings;
  std::optional<std::vector<std::string>> tensors;
  fb::DType dtype{};
  fb::Layout layout{};
  fb::MemoryFormat memory_format{};
  fb::DeviceType device_type{};
  int32_t device_index = -1;
};

// The member of {TAG: value} that is the tag; failing that, its first.
Json::const_iterator FindTag(const Json& tagged) {
  if (!tagged.is_object() || tagged.empty()) FailFinding("a tagged value", tagged);
  std::optional<Json::const_iterator> tag;
  for (auto member = tagged.begin(); member != tagged.end(); ++member) {
    if (!Deserialize(kArgumentTags, member.key())) continue;
    if (tag) FailFinding("one tag", tagged);
    tag = member;
  }
  return tag.value_or(tagged.begin());
}

ArgumentFields ReadArgument(const Json& tagged) {
  using enum fb::ArgumentKind;
  const auto tag = FindTag(tagged);
  const Json& value = *tag;
  const auto kind = Convert<fb::ArgumentKind>(kArgumentTags, tag.key(), "tag");
  ArgumentFields fields{.kind = kind};
  switch (kind) {
    case kInt:
    case kInts:
      fields.ints = Items(value, kind == kInt, AsInt);
      break;
    case kSymInt:
    case kSymInts:
      fields.ints = Items(value, kind == kSymInt, AsSymInt);
      break;
    case kFloat:
    case kFloats:
      fields.floats = Items(value, kind == kFloat, AsFloat);
      break;
    case kBool:
    case kBools:
      fields.bools = Items(value, kind == kBool, AsBool);
      break;
    case kString:
    case kStrings:
      fields.strings = Items(value, kind == kString, AsString);
      break;
    case kTensor:
    case kTensors:
      fields.tensors = Items(value, kind == kTensor, AsTensor);
      break;
    case kOptionalTensor:
    case kOptionalTensors:
      fields.tensors = Items(value, kind == kOptionalTensor, AsOptionalTensor);
      break;
    case kScalarType:
      fields.dtype = Convert<fb::DType>(kSerializedDTypes, AsInt(value), "dtype");
      break;
    case kLayout:
      fields.layout = Convert<fb::Layout>(kSerializedLayouts, AsInt(value), "layout");
      break;
    case kMemoryFormat:
      fields.memory_format =
          Convert<fb::MemoryFormat>(kSerializedMemoryFormats, AsInt(value), "memory format");
      break;
    case kDevice:
      fields.device_type = Convert<fb::DeviceType>(kSerializedDeviceTypes,
                                                   AsString(Field(value, "type")), "device type");
      fields.device_index = DeviceIndex(value);
      break;
    default:
      break;
  }
  return fields;
}

flatbuffers::Offset<fb::Argument> WriteArgument(Builder& builder,
                                                flatbuffers::Offset<flatbuffers::String> name,
                                                const ArgumentFields& fields) {
  const auto ints = fields.ints ? builder.CreateVector(*fields.ints) : 0;
  const auto floats = fields.floats ? builder.CreateVector(*fields.floats) : 0;
  const auto bools = fields.bools ? builder.CreateVector(*fields.bools) : 0;
  const auto strings = fields.strings ? builder.CreateVectorOfStrings(*fields.strings) : 0;
  const auto tensors = fields.tensors ? builder.CreateVectorOfStrings(*fields.tensors) : 0;
  return fb::CreateArgument(builder, name, fields.kind, ints, floats, bools, strings, tensors,
                            fields.dtype, fields.layout, fields.memory_format, fields.device_type,
                            fields.device_index);
}

flatbuffers::Offset<fb::Node> TranslateNode(Builder& builder, const Json& entry, size_t index) {
  std::string label = Concat("node ", index);
  std::string part;  // What of the node is being read.
  try {
    const std::string name = AsString(Field(entry, "name"));
    label = Concat("node ", name);
    const Json& node = Field(entry, "node");
    std::string target = AsString(Field(node, "target"));
    if (target.ends_with(".default")) target.erase(target.rfind('.'));
    label += Concat(" (", target, ')');
    const Json::array_t& arguments = AsList(Field(node, "inputs"));
    const Json::array_t& results = AsList(Field(node, "outputs"));

    std::vector<flatbuffers::Offset<fb::Argument>> inputs;
    for (const Json& argument : arguments) {
      part = Concat(": argument ", inputs.size());
      const std::string parameter = AsString(Field(argument, "name"));
      if (!parameter.empty()) part = Concat(": argument ", parameter);
      inputs.push_back(WriteArgument(builder, builder.CreateString(parameter),
                                     ReadArgument(Field(argument, "arg"))));
    }
    std::vector<flatbuffers::Offset<fb::Argument>> outputs;
    for (const Json& result : results) {
      part = Concat(": result ", outputs.size());
      outputs.push_back(WriteArgument(builder, {}, ReadArgument(result)));
    }
    return fb::CreateNodeDirect(builder, name.c_str(), target.c_str(), &inputs, &outputs);
  } catch (const Error&) {
    RethrowWithContext(label + part);
  }
}

}  // namespace

std::vector<uint8_t> TranslateNodeFile(std::string_view json) {
  const JsonDocument file = ParseJson(json);
  if (std::string_view reason = file.error(); !reason.empty()) {
    SkipPast(reason, "] ");  // The library's own error number.
    Fail(kBad, "the node file is not valid JSON: ", reason.substr(0, 200));
  }
  Builder builder;
  std::vector<flatbuffers::Offset<fb::Node>> nodes;
  try {
    for (const Json& entry : AsList(Field(file.root(), "nodes"))) {
      nodes.push_back(TranslateNode(builder, entry, nodes.size()));
    }
  } catch (const Error& error) {
    // It is whole JSON, and so was not cut short or garbled.
    Fail(error.code(), "the node file: ", error.what(),
         error.code() == kBad ? kFromNewerPyTorch : "");
  }
  fb::FinishOpCallsBuffer(builder, fb::CreateOpCallsDirect(builder, &nodes));
  const auto bytes = builder.GetBufferSpan();
  return {bytes.begin(), bytes.end()};
}

}  // namespace aoti::schemas
