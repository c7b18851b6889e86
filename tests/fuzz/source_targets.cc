// What is read from a model's generated C++, and from the JSON that describes its calls.
#include <algorithm>
#include <set>
#include <type_traits>

#include "base/fail.h"
#include "formats/signature/call_spec.h"
#include "formats/source/kernel_source.h"
#include "formats/source/weight_access.h"
#include "formats/source/weight_uses.h"
#include "formats/source/wrapper_source.h"
#include "schemas/op_calls.h"
#include "tests/fuzz/target.h"

namespace aoti::fuzz {
namespace {

namespace fb = schemas::fb;
using formats::Signature;
using Shapes = std::vector<std::vector<int64_t>>;

void RequireDistinctNames(const Strings& names, size_t count) {
  const std::set<std::string_view> distinct(names.begin(), names.end());
  Require(names.size() == count && distinct.size() == count && !distinct.contains(""),
          "each input or output has a name of its own");
}

// If the signature admits `shapes`, they must be what it describes.
void CheckShapes(const formats::WrapperSource& source, const Shapes& shapes) {
  const Signature& signature = source.signature;
  std::vector<formats::InputShape> given;
  for (const formats::InputSpec& input : signature.inputs()) {
    given.push_back({input.dtype, shapes[given.size()]});
  }
  std::vector<int64_t> strides(signature.total_rank(), -1);
  std::vector<int64_t> symbols(signature.num_symbols());
  if (!Accepts([&] { signature.Check(given, strides, symbols); })) return;

  Require(std::ranges::all_of(strides, [](int64_t stride) { return stride >= 0; }),
          "Check gives every stride");
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (size_t d = 0; d < shapes[i].size(); ++d) {
      const formats::DimSpec& dim = signature.inputs()[i].dims[d];
      const int64_t size = shapes[i][d];
      Require(size >= dim.min && size <= dim.max, "an admitted size is within its bounds");
      Require(!dim.size || dim.size->Evaluate(symbols).value_or(size) == size,
              "an admitted size equals its expression");
    }
  }
}

void CheckSignature(const formats::WrapperSource& source) {
  Strings names;
  Shapes least;
  Shapes greatest;
  for (const formats::InputSpec& input : source.signature.inputs()) {
    names.push_back(input.name);
    least.emplace_back();
    greatest.emplace_back();
    for (const formats::DimSpec& dim : input.dims) {
      least.back().push_back(dim.min);
      greatest.back().push_back(dim.max);
    }
  }
  RequireDistinctNames(names, source.argument_names.size());
  for (const formats::OutputType& output : source.output_types) {
    Require(!output.is_none || (!output.dtype && !output.sizes), "None has no type");
  }
  for (const Shapes& shapes : {source.signature.example_sizes(), least, greatest}) {
    CheckShapes(source, shapes);
  }

  const auto check_symbols = [&](const std::optional<formats::SizeExpr>& expr) {
    if (!expr) return;
    for (const size_t symbol : expr->Symbols()) {
      Require(symbol < source.signature.num_symbols(), "a result uses the signature's symbols");
    }
  };
  for (const auto& [name, buffer] : source.buffers) {
    Require(buffer.sizes.size() == buffer.strides.size(), "a result has a stride for each size");
    std::ranges::for_each(buffer.sizes, check_symbols);
    std::ranges::for_each(buffer.strides, check_symbols);
  }
}

// Whether the rule differs from that of a model without its source.
bool ReadsTeamRules(std::string_view text) {
  const formats::TeamRules rules(text, {{"sum", 0, 1}, {"gemm", 1, 1}, {"attention", 2, 1}});
  for (uint64_t address = 0; address < 4; ++address) {
    formats::TeamRule rule = rules.strictest();
    rule.Tighten(rules.At(address));
    Require(rule == rules.strictest(), "no kernel's rule is stricter than the strictest");
  }
  return rules.strictest() != formats::TeamRules("", {}).strictest();
}

// One file holds both the wrapper and the kernels, as it does for PyTorch 2.6.
bool CheckSource(std::string_view input) {
  for (const auto& [position, use] : formats::FindWeightUses(input)) {
    Require(use.is_operand || use.linear.empty(), "the matrix of a linear layer is an operand");
  }
  const bool has_rules = ReadsTeamRules(input);
  const formats::ParsedWrapperSource parsed = formats::ParseWrapperSource(input);
  Require(parsed.source.has_value() == parsed.reason.empty(), "there is a result or a reason");
  Require(!parsed.source || !parsed.without_signature, "there is at most one result");
  if (parsed.source) {
    CheckSignature(*parsed.source);
    for (const formats::WeightAccess& access :
         formats::FindWeightAccess(input, parsed.source->weights, true, formats::NoKnownEffect)) {
      Require(access.may_be_written || !access.is_written, "a certain write is a possible one");
    }
  }
  return has_rules || parsed.source || parsed.without_signature;
}

// A wrapper from its constructor on, without indentation and without the longest of the lines
// that no parser looks at.
std::string Abridged(const formats::ModelFiles& files) {
  const std::string source = files.source->ReadAll();
  std::string_view rest = source;
  rest = rest.substr(0, rest.rfind("} // namespace torch::aot_inductor"));
  rest.remove_prefix(rest.find(": AOTInductorModelBase("));
  std::string kept;
  while (!rest.empty()) {
    std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    rest.remove_prefix(line.size());
    const size_t indent = line.find_first_not_of(' ');
    if (indent == std::string_view::npos) continue;
    line.remove_prefix(indent);
    const auto starts = [&](std::string_view prefix) { return line.starts_with(prefix); };
    const bool skipped = starts("ss <<") || starts("<<") || starts("std::stringstream") ||
                         starts("throw ") || starts("//") || starts("\n") ||
                         (indent > 0 && line == "}\n");
    if (!skipped) kept += line;
  }
  return kept;
}

Strings SourceSeeds() {
  const std::string kernels = R"(extern "C" void sum(const float* in) {
#pragma omp parallel
int tid = omp_get_thread_num();
tmp_acc0_arr[tid] = tmp_acc0_local;
for (int tid = 0; tid < 8; tid++)
}
extern "C" void gemm() {
constexpr int64_t num_threads = 4;
#pragma omp parallel num_threads(4)
const int tid = omp_get_thread_num();
}
extern "C" void attention() {
int64_t num_thread = 3;
int ompIdx = at::get_thread_num();
}
)";
  return {kernels,
          Abridged(FixtureFiles("signature")),
          Abridged(FixtureFiles("mlp")),
          Abridged(FixtureFiles("mutates_input")),
          Abridged(FixtureFiles("recorded_results")),
          Abridged(FixtureFiles("op_scale", "2.6.0"))};
}

// The parts are a spec, and the names of the arguments.
bool CheckCallSpec(std::string_view input) {
  const std::vector<std::string_view> parts = SplitParts(input);
  const Strings arguments(parts.begin() + 1, parts.end());
  const size_t count = arguments.size();
  const Strings inputs = formats::CertainInputNames(
      formats::PossibleInputNames(parts[0], count, {arguments, input.size() % 3}), count);
  const Strings outputs = formats::OutputNames(parts[0], count);
  RequireDistinctNames(inputs, count);
  RequireDistinctNames(outputs, count);
  return inputs != formats::CertainInputNames({}, count) ||
         outputs != formats::OutputNames("", count);
}

Strings CallSpecSeeds() {
  const formats::WrapperSource real =
      *formats::ParseWrapperSource(FixtureFiles("signature").source->ReadAll()).source;
  const std::string leaf = R"({"type":null,"context":null,"children_spec":[]})";
  const auto node = [](std::string_view context, const Strings& children) {
    return Concat(R"({"type":"t","context":)", context, R"(,"children_spec":[)", Join(children),
                  "]}");
  };
  const std::string keywords =
      node(R"("[\"a\", 7]")", {leaf, node(R"({"dict_context":[["b"],[]]})", {leaf})});
  const std::string spec = Concat("[1,", node("null", {node("null", {leaf}), keywords}), ']');
  return {JoinParts({real.in_spec, JoinParts(real.argument_names)}),
          JoinParts({spec, "arg0_1", "arg1_1", "arg2_1"}), JoinParts({spec, "arg2_1", "arg4_1"})};
}

// Requires what VerifyOpCalls promises of the values, and reads them all.
template <typename Item>
void CheckValues(const flatbuffers::Vector<Item>* values, bool singular) {
  Require(values != nullptr && (!singular || values->size() == 1), "a kind has its values");
  std::string text;
  for (const auto value : *values) {
    if constexpr (std::is_pointer_v<decltype(value)>) {
      text = value->str();
    } else {
      text = Concat(value);
    }
  }
}

void CheckArgument(const fb::Argument& argument) {
  using enum fb::ArgumentKind;
  const fb::ArgumentKind kind = argument.kind();
  Require(schemas::TagName(kind) != "unknown", "an argument's kind is known");
  if (kind == kInt || kind == kInts || kind == kSymInt || kind == kSymInts) {
    CheckValues(argument.ints(), kind == kInt || kind == kSymInt);
  } else if (kind == kFloat || kind == kFloats) {
    CheckValues(argument.floats(), kind == kFloat);
  } else if (kind == kBool || kind == kBools) {
    CheckValues(argument.bools(), kind == kBool);
  } else if (kind == kString || kind == kStrings) {
    CheckValues(argument.strings(), kind == kString);
  } else if (kind == kTensor || kind == kOptionalTensor) {
    CheckValues(argument.tensors(), true);
  } else if (kind == kTensors || kind == kOptionalTensors) {
    CheckValues(argument.tensors(), false);
  }
}

// The input is a node file, or else what one translates to.
bool CheckNodeFile(std::string_view input) {
  std::vector<uint8_t> bytes(input.begin(), input.end());
  if (!Accepts([&] { bytes = schemas::TranslateNodeFile(input); }) &&
      !Accepts([&] { schemas::VerifyOpCalls(bytes); })) {
    return false;
  }
  for (const fb::Node* node : *schemas::VerifyOpCalls(bytes).nodes()) {
    for (const fb::Argument* argument : *node->inputs()) {
      Require(argument->name() != nullptr, "an input has a name");
      CheckArgument(*argument);
    }
    for (const fb::Argument* result : *node->outputs()) CheckArgument(*result);
  }
  return true;
}

Strings NodeFileSeeds() {
  std::string inputs;
  for (const std::string_view value :
       {R"("as_ints":[1,-2])", R"("as_floats":[0.5,"NaN"])", R"("as_bools":[true])",
        R"("as_strings":["s"])", R"("as_sym_ints":[{"as_int":1},{"as_name":"s0"}])",
        R"("as_optional_tensors":[{"as_none":true},{"as_tensor":{"name":"t"}}])",
        R"("as_device":{"type":"cpu","index":null})", R"("as_scalar_type":7)", R"("as_layout":7)",
        R"("as_memory_format":1)"}) {
    inputs += Concat(inputs.empty() ? "" : ",", R"({"name":"x","arg":{)", value, "}}");
  }
  const std::string every_kind =
      Concat(R"({"nodes":[{"name":"n","node":{"target":"a::b","inputs":[)", inputs,
             R"(],"outputs":[]}}]})");
  const std::vector<uint8_t> translated = schemas::TranslateNodeFile(every_kind);
  return {every_kind, std::string(translated.begin(), translated.end()),
          FixtureFiles("op_results").nodes->ReadAll(),
          FixtureFiles("op_scale", "2.6.0").nodes->ReadAll()};
}

}  // namespace

Target SourceTarget() {
  return {"source",
          CheckSource,
          SourceSeeds,
          {"c10::div_floor_integer(",
           "std::min(",
           "std::max<int64_t>({",
           "static_cast<int64_t>(",
           "(-1.0/2.0) + (1.0/2.0)*arg0_1_size_0;\n",
           "int64_t arg0_1_size_0 = arg0_1_size[0];\n",
           "int64_t s5 = (-1L) + arg0_1_size_0;\n",
           "int64_t s6 = arg0_1_stride[0];\n",
           "s17",
           "s5",
           "*",
           " + ",
           " - ",
           " % ",
           "0",
           "-1L",
           "9223372036854775807",
           "-9223372036854775808",
           "4611686018427387904",
           "R\"(",
           ")\"",
           "\n}",
           "reinterpret_tensor_wrapper(",
           "output_handles[0] = ",
           "std::move(",
           "max_threads"}};
}

Target CallSpecTarget() {
  return {"call_spec",
          CheckCallSpec,
          CallSpecSeeds,
          {std::string(kSeparator), R"({"type":null,"children_spec":[]},)", R"(\"input0\")",
           R"(\"output1\")", R"(\"\")", "null", "9223372036854775807", "18446744073709551615"}};
}

Target NodeFileTarget() {
  Strings words = {"null",
                   "true",
                   "[]",
                   "{}",
                   "\"\"",
                   "-1",
                   "1e999",
                   "Infinity",
                   "-Infinity",
                   "NaN",
                   "9223372036854775808",
                   "4294967296",
                   ".default"};
  for (const fb::ArgumentKind kind : fb::EnumValuesArgumentKind()) {
    words.push_back(Concat('"', schemas::TagName(kind), '"'));
  }
  return {"node_file", CheckNodeFile, NodeFileSeeds, words};
}

}  // namespace aoti::fuzz
