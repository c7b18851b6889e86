// Manifests, and the short strings: op schemas, size expressions, devices and --shape.
#include <algorithm>
#include <array>
#include <optional>

#include "abi_check/manifest/manifest.h"
#include "abi_check/manifest/manifest_diff.h"
#include "abi_check/manifest/schema_changes.h"
#include "aoti_runner/cli/inputs/dynamic_sizes.h"
#include "aoti_runner/cli/options/option_values.h"
#include "aoti_shim/core/device_backend.h"
#include "base/fail.h"
#include "formats/signature/size_expr.h"
#include "schemas/op_schema.h"
#include "tests/fuzz/target.h"

namespace aoti::fuzz {
namespace {

using check::Manifest;
using formats::SizeExpr;
using schemas::OpSchema;

constexpr std::string_view kSchema =
    R"(ns::op.name(Tensor(a!) x, Tensor?[] y, *, int[2] k=1, float e=1e-05, str s="a\n", )"
    R"(Scalar z=True, ScalarType? t=long, Device? d=None, bool[] b=[False]) -> (Tensor, int n))";

Manifest ExampleManifest() {
  return {.runtime_abi = {1, 2},
          .plugin_abi = {1, 0},
          .platform = {"linux", "x86_64", {"avx2"}},
          .cuda_capabilities = {90},
          .functions = {"aoti_torch_check"},
          .ops = {{"ns::op", schemas::ParseOpSchema("(Tensor x, int k=1) -> Tensor")}},
          .op_libraries = {"libops.so"},
          .libraries = {{"libc.so.6", {{"GLIBC_2.14"}, {"memcpy"}}}}};
}

bool CheckManifest(std::string_view input) {
  Manifest manifest;
  if (!Accepts([&] { manifest = check::ReadManifest(input); })) return false;
  const std::string text = check::WriteManifest(manifest);
  const Manifest again = check::ReadManifest(text);
  Require(check::WriteManifest(again) == text && check::DiffManifests(manifest, again).empty(),
          "a manifest is read as it was written");
  static const Manifest kExample = ExampleManifest();
  for (const check::Change& change : check::DiffManifests(kExample, manifest)) {
    Require(!change.message.empty(), "a change is described");
  }
  return true;
}

Strings ManifestSeeds() { return {check::WriteManifest(ExampleManifest())}; }

bool IsOpSchema(std::string_view text) {
  OpSchema schema;
  if (!Accepts([&] { schema = schemas::ParseOpSchema(text); })) return false;
  const std::string printed = check::FullSchemaText(schema);
  const OpSchema again = schemas::ParseOpSchema(printed);
  Require(check::FullSchemaText(again) == printed && check::KeepsEveryCall(schema, again),
          "a schema is read as it was printed");
  return true;
}

// Learns `size` for one dimension, and chooses for another with the same expression.
int64_t LearnAndChoose(const std::string& expression, int64_t size) {
  const AotiDim dim = {.min = 0, .max = INT64_MAX, .example = 2, .expression = expression.c_str()};
  cli::DynamicSizes sizes;
  sizes.Learn(dim, size);
  const int64_t chosen = sizes.Choose(dim);
  Require(chosen == size || chosen == dim.example, "equal expressions have equal sizes");
  return chosen;
}

bool IsSizeExpression(std::string_view text) {
  const std::optional<SizeExpr> expr = SizeExpr::Parse(text, [](std::string_view name) {
    return name == "s0" || name == "s1" ? std::optional(SizeExpr::Symbol(name[1] - '0'))
                                        : std::nullopt;
  });
  if (!expr) return false;
  const auto value_at = [](const SizeExpr& function, int64_t symbol) {
    return function.Evaluate(std::array{symbol, symbol});
  };
  constexpr int64_t kSymbol = 7;
  const std::optional<int64_t> value = value_at(*expr, kSymbol);
  const auto substituted = expr->Substitute([](size_t) { return SizeExpr::Constant(kSymbol); });
  Require(substituted && substituted->AsConstant() == value, "substituting is evaluating");
  if (!value) return true;

  if (const std::optional<SizeExpr::Linear> linear = expr->AsLinear()) {
    Require(value_at(SizeExpr::From(*linear), kSymbol).value_or(*value) == value,
            "the linear form has the same value");
  }
  if (const std::optional<SizeExpr::Linear> inverse = expr->Invert()) {
    const std::optional<int64_t> size = value_at(SizeExpr::From(*inverse), kSymbol);
    Require(!size || value_at(*expr, *size).value_or(kSymbol) == kSymbol, "Invert inverts");
  }
  if (*value >= 0) LearnAndChoose(expr->ToString(), *value);
  return true;
}

bool IsDevice(std::string_view text) {
  Device device;
  if (!Accepts([&] { device = shim::ParseDevice(text); })) return false;
  const Device again = shim::ParseDevice(Concat(device));
  Require(again.type == device.type && again.index == device.index,
          "a device is read as it was printed");
  return true;
}

bool IsShape(std::string_view text) {
  cli::ShapeRequest shape;
  try {
    shape = cli::ParseShape(text);
  } catch (const CLI::ValidationError&) {
    return false;
  }
  Require(!shape.input.empty() && !shape.sizes.empty() && std::ranges::min(shape.sizes) >= 0,
          "a shape has a name and sizes");
  const cli::ShapeRequest again = cli::ParseShape(Concat(shape.input, '=', Join(shape.sizes, "x")));
  Require(again.input == shape.input && again.sizes == shape.sizes,
          "a shape is read as it was printed");
  return true;
}

// Each parser in turn, until one accepts the input.
bool CheckStrings(std::string_view input) {
  for (const int64_t size : {int64_t{15}, INT64_MAX}) LearnAndChoose(std::string(input), size);
  return IsOpSchema(input) || IsSizeExpression(input) || IsDevice(input) || IsShape(input);
}

Strings StringsSeeds() {
  return {std::string(kSchema),
          "(Tensor, SymInt[]?) -> ()",
          "2*s0 + 1",
          "cuda:1",
          "mask=8x10,3",
          "c10::div_floor_integer(static_cast<int64_t>((-1L) + s1), 2L)",
          "std::min<int64_t>({s0 % 3, -s1, std::max(s0*s1, 4L)})"};
}

}  // namespace

Target ManifestTarget() {
  return {"manifest",
          CheckManifest,
          ManifestSeeds,
          {"null", "[]", "{}", "-1", "1.5", "2147483648", "4294967297", "\\u0000", "\\u00e9",
           R"(, str s='\\n')", ", *, float e=0.5", "Scalar", "?"}};
}

Target StringsTarget() {
  return {"strings",
          CheckStrings,
          StringsSeeds,
          {"Tensor",
           "SymFloat",
           "Scalar",
           "Layout",
           "MemoryFormat",
           "Generator",
           "(a!)",
           "[]",
           "?",
           "=None",
           "torch.float32",
           "channels_last",
           "inf",
           "nan",
           "-0",
           "1e308",
           "cpu",
           "s0",
           "s1",
           " + ",
           " - ",
           "2147483647",
           "9223372036854775807",
           "-9223372036854775808"}};
}

}  // namespace aoti::fuzz
