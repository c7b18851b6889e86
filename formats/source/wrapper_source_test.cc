#include "formats/source/wrapper_source.h"

#include <gtest/gtest.h>

#include "base/fail.h"
#include "tests/support/errors.h"

namespace aoti::formats {
namespace {

using Conditions = std::vector<std::string>;
using Sizes = std::vector<int64_t>;

// A source whose inputs are called a, b, ... and are refused under `checks`.
std::string Source(const std::vector<Conditions>& checks, std::string_view assignments,
                   std::string_view body = "") {
  std::string constructor =
      Concat(" : AOTInductorModelBase(", checks.size(), ", 2, 1, d, false) {\n");
  std::string functions;
  for (size_t i = 0; i < checks.size(); ++i) {
    const char name = static_cast<char>('a' + i);
    constructor += Concat("inputs_info_[", i, "].name = \"", name, "\";\n");
    functions += Concat("void check_input_", i, "() {\nint32_t ", name,
                        "_expected_dtype = aoti_torch_dtype_float32();\n");
    for (const std::string& condition : checks[i])
      functions += Concat("if (", condition, ") {\n }\n");
    functions += "}\n";
  }
  return Concat(constructor, R"cc(
                  constants_info_[0].name = "l_weight";
                  constants_info_[0].dtype = cached_torch_dtype_bfloat16;
                  constants_info_[0].data_size = 64;
                  constants_info_[0].type = static_cast<int32_t>(ConstantType::Buffer);
                  constants_info_[0].shape = {8, 4};
                  constants_info_[0].layout = static_cast<int32_t>(cached_torch_layout__mkldnn);
                  constants_info_[0].original_fqn = "l.weight";
                  in_spec_ = R"([1, )"
                             R"("x"])";
                  out_spec_ = "[\"y\"]";
                )cc",
                "}\n", functions, "void Model::run_impl() {\n", assignments, "\ninputs.clear();\n",
                body, "\n}\n");
}

WrapperSource Parse(const std::string& text) {
  ParsedWrapperSource parsed = ParseWrapperSource(text);
  if (!parsed.source) Fail(ErrorCode::kBadFormat, parsed.reason);
  return *std::move(parsed.source);
}

// "float32[1..64, 3] s0, 3" for each input.
std::string Describe(const std::string& text) {
  const Signature signature = Parse(text).signature;
  std::vector<std::string> inputs;
  for (const InputSpec& input : signature.inputs()) {
    std::vector<std::string> sizes;
    sizes.reserve(input.dims.size());
    for (const DimSpec& dim : input.dims) sizes.push_back(dim.Expression());
    inputs.push_back(Concat(input.ToString(), ' ', Join(sizes)));
  }
  return Join(inputs, "; ");
}

Sizes Strides(const std::string& text, const std::vector<Sizes>& sizes) {
  const Signature signature = Parse(text).signature;
  std::vector<InputShape> given;
  given.reserve(sizes.size());
  for (const Sizes& one : sizes) given.push_back({.sizes = one});
  Sizes strides(signature.total_rank());
  Sizes symbols(signature.num_symbols());
  signature.Check(given, strides, symbols);
  return strides;
}

Conditions Range(char name, int min, int max) {
  return {Concat(name, "_size[0] < ", min), Concat(name, "_size[0] > ", max)};
}

std::string Solved() {
  return Source({Range('a', 5, 129), {"3 != b_size[0]"}},
                "int64_t a_size_0 = a_size[0];\n"
                "int64_t s9 = c10::div_floor_integer(static_cast<int64_t>((-1L) + a_size_0), 2L);\n"
                "int64_t s4 = s9;",
                "assert_size_stride(a, {1L + 2L*s9, }, {1L, }, \"input\");\n"
                "assert_size_stride(b, {3L, s4}, {s9, 1L}, \"input\");");
}

TEST(WrapperSourceTest, ReadsTheConstructor) {
  const WrapperSource source = Parse(Source({Conditions()}, ""));
  EXPECT_EQ(source.output_count, 2);
  EXPECT_FALSE(source.weights_included);
  EXPECT_EQ(source.in_spec, R"([1, "x"])");
  EXPECT_EQ(source.out_spec, R"(["y"])");
  EXPECT_EQ(source.signature.inputs().at(0).ToString(), "float32[]");
  const WeightSpec& weight = source.weights.at(0);
  EXPECT_EQ(weight.original_fqn, "l.weight");
  EXPECT_EQ(weight.dtype, DType::kBFloat16);
  EXPECT_EQ(weight.shape, (Sizes{8, 4}));
  EXPECT_EQ(weight.bytes, 64);
  EXPECT_EQ(weight.kind, WeightKind::kBuffer);
  EXPECT_EQ(weight.layout, "_mkldnn");
}

TEST(WrapperSourceTest, ReadsSolvedSymbolsAliasesAndUncheckedDimensions) {
  EXPECT_EQ(Describe(Solved()), "float32[5..129] 2*s0 + 1; float32[3, 1..] 3, s0");
  EXPECT_EQ(Strides(Solved(), {{9}, {3, 4}}), (Sizes{1, 4, 1}));
}

TEST(WrapperSourceTest, ReadsSolutionsInFractions) {
  const auto solved = [](int min, std::string_view solution) {
    return Describe(Source({Range('a', min, 99)},
                           Concat("int64_t a_size_0 = a_size[0];\nint64_t s9 = ", solution, ';')));
  };
  EXPECT_EQ(solved(5, "(-1.0/2.0) + (1.0/2.0)*a_size_0"), "float32[5..99] 2*s0 + 1");
  EXPECT_EQ(solved(9, "(-1L) + (1.0/3.0)*a_size_0"), "float32[9..99] 3*s0 + 3");
  EXPECT_EQ(solved(6, "(1.0/3.0)*a_size_0"), "float32[6..99] 3*s0");
}

TEST(WrapperSourceTest, KeepsAMinimumAboveTwo) {
  EXPECT_EQ(Describe(Source({Range('a', 3, 9)}, "int64_t s1 = a_size[0];")), "float32[3..9] s0");
}

TEST(WrapperSourceTest, MakesAFreeStrideDense) {
  const auto source = [](std::string_view outer) {
    return Source({Conditions()}, "int64_t s1 = a_size[2];\nint64_t s2 = a_stride[1];",
                  Concat("assert_size_stride(a, {2L, 3L, s1}, {", outer, ", s2, 1L});"));
  };
  EXPECT_EQ(Strides(source("3L*s2"), {{2, 3, 5}}), (Sizes{15, 5, 1}));
  EXPECT_FALSE(ParseWrapperSource(source("4L*s2")).source);
}

TEST(WrapperSourceTest, TiesDimensionsByTheirBoundsWithoutAssertions) {
  EXPECT_EQ(Describe(Source({Range('a', 2, 64), Range('b', 5, 129)}, "int64_t s1 = a_size[0];")),
            "float32[2..64] s0; float32[5..129] 2*s0 + 1");
  const std::string either = Source({Range('a', 2, 64), Range('b', 2, 64), Range('c', 2, 64)},
                                    "int64_t s1 = a_size[0];\nint64_t s2 = b_size[0];");
  EXPECT_EQ(Strides(either, {{4}, {6}, {6}}), (Sizes{1, 1, 1}));
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "must be 4 or 6",
                      testing::ErrorOf([&] { Strides(either, {{4}, {6}, {5}}); }));
}

TEST(WrapperSourceTest, SaysWhatItDoesNotRecognise) {
  EXPECT_EQ(ParseWrapperSource("int main() {}").reason, "the model's constructor is missing");
  const ParsedWrapperSource parsed = ParseWrapperSource(Source({{"a_size[0] % 8"}}, ""));
  EXPECT_FALSE(parsed.source);
  EXPECT_TRUE(parsed.without_signature);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "% 8", parsed.reason);
  EXPECT_FALSE(ParseWrapperSource(Source({{"3 != a_size[4000000000]"}}, "")).source);
}

TEST(WrapperSourceTest, DamageGivesASourceOrAReason) {
  const std::string text = Solved();
  for (size_t i = 0; i + 1 < text.size(); ++i) {
    EXPECT_FALSE(ParseWrapperSource(text.substr(0, i)).source) << i;
    for (const char c : {'9', '-', '\n', '}'}) {
      std::string damaged = text;
      damaged[i] = c;
      const ParsedWrapperSource parsed = ParseWrapperSource(damaged);
      EXPECT_EQ(parsed.source.has_value(), parsed.reason.empty()) << i;
    }
  }
}

}  // namespace
}  // namespace aoti::formats
