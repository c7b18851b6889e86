#include "formats/signature/size_expr.h"

#include <gtest/gtest.h>

#include <array>

namespace aoti::formats {
namespace {

std::optional<SizeExpr> Parse(std::string_view text) {
  return SizeExpr::Parse(text, [](std::string_view name) -> std::optional<SizeExpr> {
    if (name != "a" && name != "b[1]") return std::nullopt;
    return SizeExpr::Symbol(name == "a" ? 0 : 1);
  });
}

std::string Printed(std::string_view text) {
  const std::optional<SizeExpr> expr = Parse(text);
  return expr ? expr->ToString() : "refused";
}

std::optional<int64_t> Value(std::string_view text) {
  const std::optional<SizeExpr> expr = Parse(text);
  return expr ? expr->Evaluate(std::array<int64_t, 2>{7, 3}) : -999;
}

TEST(SizeExprTest, Prints) {
  EXPECT_EQ(Printed("1L + 2L*a"), "2*s0 + 1");
  EXPECT_EQ(Printed("(-1L) + a"), "s0 - 1");
  EXPECT_EQ(Printed("3L*a*(b[1] + 1L)"), "3*s0*(s1 + 1)");
  EXPECT_EQ(Printed("c10::div_floor_integer(static_cast<int64_t>(a + 1L), 2L)"), "(s0 + 1) // 2");
}

TEST(SizeExprTest, Evaluates) {
  EXPECT_EQ(Value("a - b[1] - 1L + 2L*a % 4L"), 5);
  EXPECT_EQ(Value("c10::div_floor_integer(-a, 2L)"), -4);
  EXPECT_EQ(Value("std::max<int64_t>({1L, a, b[1]}) + std::min(a, b[1])"), 10);
  EXPECT_EQ(Value("9223372036854775807L * a"), std::nullopt);
  EXPECT_EQ(Value("a % 0L"), std::nullopt);
}

TEST(SizeExprTest, RefusesWhatItDoesNotKnow) {
  for (const char* text : {"", "c", "a +", "(a", "a a", "1.5*a", "std::sqrt(a)", "a/2"}) {
    EXPECT_EQ(Printed(text), "refused") << text;
  }
  EXPECT_EQ(Printed(std::string(100'000, '(')), "refused");
  std::string sum = "a";
  for (size_t i = 0; i < SizeExpr::kMaxSteps; ++i) sum += " + a";
  EXPECT_EQ(Printed(sum), "refused");
}

}  // namespace
}  // namespace aoti::formats
