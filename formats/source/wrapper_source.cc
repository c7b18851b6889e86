#include "formats/source/wrapper_source.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"
#include "base/source_text.h"
#include "formats/signature/call_spec.h"
#include "formats/source/input_checks.h"
#include "formats/source/input_dims.h"
#include "formats/source/input_writes.h"

namespace aoti::formats {
namespace {

constexpr size_t kMaxInputsOrOutputs = size_t{1} << 16;
constexpr size_t kMaxWeights = size_t{1} << 20;
constexpr size_t kMaxOpaqueMetadataBytes = size_t{1} << 16;

// With use_minimal_arrayref_interface, run_impl only calls the first of these. The second repeats
// its body for another entry point.
constexpr std::string_view kArrayRefBody = "::run_impl_minimal_arrayref_interface<";
constexpr std::string_view kRepeatedBody = "::run_impl_minimal_arrayref_interface_v2_raw(";

// In the order of WeightKind.
constexpr auto kWeightKindNames = std::to_array<std::string_view>(
    {"Unknown", "Parameter", "Buffer", "TensorConstant", "FoldedConstant"});

size_t ExpectCount(std::string_view& text, size_t limit) {
  const std::string_view start = text;
  const int64_t count = ExpectInteger(text);
  if (count < 0 || std::cmp_greater(count, limit)) {
    FailExpecting(Concat("a number from 0 to ", limit), start);
  }
  return static_cast<size_t>(count);
}

// Takes one literal, plain or raw, and appends its value.
bool TakeString(std::string_view& text, std::string& out) {
  if (Consume(text, "R\"(")) {
    const size_t end = Find(text, ")\"");
    if (end == std::string_view::npos) FailExpecting("the end of a string", text);
    out += text.substr(0, end);
    text.remove_prefix(end + 2);
    return true;
  }
  if (!Consume(text, "\"")) return false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"') {
      text.remove_prefix(i + 1);
      return true;
    }
    if (c == '\\' && ++i < text.size()) {
      c = text[i];
      if (c == 'n') c = '\n';
      if (c == 't') c = '\t';
    }
    out += c;
  }
  FailExpecting("the end of a string", text);
}

// A long string comes as several literals.
std::string ExpectString(std::string_view& text) {
  std::string value;
  if (!TakeString(text, value)) FailExpecting("a string", text);
  while (TakeString(text, value)) {
  }
  return value;
}

std::vector<int64_t> ExpectIntegers(std::string_view text, size_t limit = kMaxRank) {
  Expect(text, "{");
  std::vector<int64_t> numbers;
  while (!Consume(text, "}")) {
    if (numbers.size() == limit) FailExpecting("the end of a list", text);
    numbers.push_back(ExpectInteger(text));
    Consume(text, ",");
  }
  return numbers;
}

// The word that follows `marker`, which must be there.
std::string_view ExpectWordAfter(std::string_view text, std::string_view marker) {
  if (!SkipPast(text, marker)) FailExpecting(marker, text);
  return TakeWord(text);
}

void ReadWeightField(std::string_view field, std::string_view value, WeightSpec& weight) {
  if (field == "name") {
    weight.name = ExpectString(value);
  } else if (field == "original_fqn") {
    weight.original_fqn = ExpectString(value);
  } else if (field == "dtype") {
    weight.dtype = DTypeFromName(ExpectWordAfter(value, "torch_dtype_"));
  } else if (field == "shape") {
    weight.shape = ExpectIntegers(value);
  } else if (field == "stride") {
    weight.strides = ExpectIntegers(value);
  } else if (field == "offset") {
    weight.offset = static_cast<int64_t>(ExpectCount(value, kUnbounded));
  } else if (field == "data_size") {
    weight.bytes = ExpectCount(value, kUnbounded);
  } else if (field == "from_folded") {
    weight.from_folded = Consume(value, "true");
  } else if (field == "device_type") {
    weight.on_host = Contains(value, "_cpu");
  } else if (field == "layout") {
    weight.layout = ExpectWordAfter(value, "torch_layout_");
  } else if (field == "opaque_metadata") {
    for (const int64_t byte : ExpectIntegers(value, kMaxOpaqueMetadataBytes)) {
      weight.opaque_metadata.push_back(static_cast<uint8_t>(byte));
    }
  } else if (field == "type") {
    const auto* name =
        std::ranges::find(kWeightKindNames, ExpectWordAfter(value, "ConstantType::"));
    if (name != kWeightKindNames.end()) {
      weight.kind = static_cast<WeightKind>(name - kWeightKindNames.begin());
    }
  }
}

// Takes "N].field =" and gives the field. Entries come in order, so `entries`
// grows with the text, and its last one is the one meant.
template <typename Entry>
std::string_view TakeField(std::string_view& text, std::vector<Entry>& entries, size_t count) {
  const std::string_view start = text;
  const size_t index = ExpectCount(text, count);
  if (index == entries.size() && index < count) entries.emplace_back();
  if (index + 1 != entries.size()) FailExpecting("entries in order", start);
  Expect(text, "].");
  const std::string_view field = TakeWord(text);
  Expect(text, "=");
  return field;
}

// Advances `text` past the constructor.
WrapperSource ReadConstructor(std::string_view& text) {
  if (!SkipPast(text, ": AOTInductorModelBase(")) {
    Fail(ErrorCode::kBadFormat, "the model's constructor is missing");
  }
  WrapperSource source;
  const size_t input_count = ExpectCount(text, kMaxInputsOrOutputs);
  Expect(text, ",");
  source.output_count = ExpectCount(text, kMaxInputsOrOutputs);
  Expect(text, ",");
  const size_t weight_count = ExpectCount(text, kMaxWeights);
  const size_t body = text.find('{');
  if (body == std::string_view::npos) FailExpecting("the constructor's body", text);
  source.weights_included = !Trim(text.substr(0, body)).ends_with("false)");
  text.remove_prefix(body + 1);

  while (!Consume(text, "}")) {
    if (Consume(text, "constants_info_[")) {
      const std::string_view field = TakeField(text, source.weights, weight_count);
      ReadWeightField(field, TakeLine(text), source.weights.back());
    } else if (Consume(text, "inputs_info_[")) {
      if (TakeField(text, source.argument_names, input_count) == "name") {
        source.argument_names.back() = ExpectString(text);
      }
    } else if (Consume(text, "in_spec_ =")) {
      source.in_spec = ExpectString(text);
    } else if (Consume(text, "out_spec_ =")) {
      source.out_spec = ExpectString(text);
    } else if (TakeLine(text).empty()) {
      Fail(ErrorCode::kBadFormat, "the model's constructor does not end");
    }
  }
  if (source.argument_names.size() != input_count || source.weights.size() != weight_count) {
    Fail(ErrorCode::kBadFormat, "the constructor declares ", input_count, " inputs and ",
         weight_count, " weights, but describes ", source.argument_names.size(), " and ",
         source.weights.size());
  }
  return source;
}

// How many of the traced arguments, at least, were the module's own weights.
// The compiler may have dropped others; those it adds start with an underscore.
size_t CountTracedWeights(const std::vector<WeightSpec>& weights) {
  return static_cast<size_t>(std::ranges::count_if(weights, [](const WeightSpec& weight) {
    return (weight.kind == WeightKind::kParameter || weight.kind == WeightKind::kBuffer) &&
           !weight.name.starts_with('_');
  }));
}

std::vector<std::pair<std::string, TensorType>> KnownTypes(const WrapperSource& source) {
  std::vector<std::pair<std::string, TensorType>> known;
  for (const InputSpec& input : source.signature.inputs()) {
    std::vector<int64_t> sizes(input.dims.size());
    std::ranges::transform(input.dims, sizes.begin(), [](const DimSpec& dim) {
      return dim.size ? dim.size->AsConstant().value_or(-1) : -1;
    });
    known.emplace_back(source.argument_names[known.size()], TensorType{input.dtype, sizes});
  }
  for (const WeightSpec& weight : source.weights) {
    known.emplace_back(weight.name, TensorType{weight.dtype, weight.shape});
  }
  return known;
}

// Sets the signature and what depends on it, or none of that.
void ReadRunImpl(std::string_view text, EffectLookup effect_of, WrapperSource& source) {
  const std::string_view run_impl = FindRunImpl(text);
  if (run_impl.empty()) Fail(ErrorCode::kBadFormat, "run_impl is missing");
  const auto start = static_cast<size_t>(run_impl.data() - text.data());
  // Without its end, a write to an input could go unseen.
  if (!Contains(run_impl, "\n}")) Fail(ErrorCode::kBadFormat, "run_impl does not end");

  const std::vector<std::string>& arguments = source.argument_names;
  std::vector<InputSpec> inputs = ReadInputChecks(text.substr(0, start), arguments);
  const SizeVariables variables = ReadInputDims(run_impl, arguments, inputs);
  const std::vector<Writes> written =
      FindWrittenInputs(run_impl, arguments, effect_of, text.substr(0, start));
  Names names = CertainInputNames(source.possible_input_names, inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i].name = std::move(names[i]);
    inputs[i].may_be_written = written[i] != Writes::kNever;
    inputs[i].is_written = written[i] == Writes::kCertainly;
  }
  source.signature = Signature(std::move(inputs));
  source.buffers = ReadBufferSpecs(run_impl, variables);
  source.output_types = ReadOutputTypes(run_impl, source.output_count, KnownTypes(source));
}

}  // namespace

ParsedWrapperSource ParseWrapperSource(std::string_view text, EffectLookup effect_of) {
  ParsedWrapperSource parsed;
  try {
    WrapperSource& source = parsed.without_signature.emplace(ReadConstructor(text));
    const InputClues clues{source.argument_names, CountTracedWeights(source.weights)};
    source.possible_input_names =
        PossibleInputNames(source.in_spec, source.argument_names.size(), clues);
    source.input_leaves = FindInputLeaves(source.in_spec, clues);
    ReadRunImpl(text, effect_of, source);
    parsed.source.swap(parsed.without_signature);
  } catch (const Error& error) {
    parsed.reason = error.what();
  }
  return parsed;
}

std::string_view FindRunImpl(std::string_view text) {
  const size_t usual_start = Find(text, "::run_impl(");
  if (usual_start == std::string_view::npos) return {};
  const size_t start = std::min(usual_start, Find(text.substr(0, usual_start), kArrayRefBody));
  text.remove_prefix(start);
  return start == usual_start ? text : text.substr(0, Find(text, kRepeatedBody));
}

size_t CountProxyCalls(std::string_view text) {
  text = text.substr(0, Find(text, kRepeatedBody));
  size_t count = 0;
  while (SkipPast(text, "aoti_torch_proxy_executor_call_function")) ++count;
  return count;
}

}  // namespace aoti::formats
