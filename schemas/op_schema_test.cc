#include "schemas/op_schema.h"

#include <aoti/c/types.h>
#include <gtest/gtest.h>

#include <cmath>

#include "base/fail.h"

namespace aoti::schemas {
namespace {

std::string Reprint(std::string_view text) { return Concat(ParseOpSchema(text)); }

template <typename T>
T DefaultOf(std::string_view parameter) {
  const OpSchema schema = ParseOpSchema(Concat('(', parameter, ") -> ()"));
  return std::get<T>(schema.parameters.at(0).default_value.value().value);
}

TEST(OpSchemaTest, ReadsNamesTypesAndAliases) {
  const OpSchema schema =
      ParseOpSchema("a::f.out(Tensor(a -> *) x, *, Tensor(b!)? y) -> Tensor(b!) y");
  EXPECT_EQ(schema.name, "a::f.out");
  EXPECT_FALSE(schema.parameters[0].keyword_only);
  EXPECT_TRUE(schema.parameters[1].keyword_only);
  EXPECT_EQ(Concat(schema), "(Tensor x, Tensor(a!)? y) -> Tensor");
  EXPECT_EQ(Reprint("(Tensor?[], SymInt[2]?, Tensor!) -> (Tensor[], int)"),
            "(Tensor?[], int[]?, Tensor(a!)) -> (Tensor[], int)");
  EXPECT_EQ(Reprint("f() -> None"), "() -> ()");
}

TEST(OpSchemaTest, GivesDefaultsTheParametersType) {
  EXPECT_EQ(DefaultOf<double>("float x=1"), 1.0);
  EXPECT_EQ(DefaultOf<double>("Scalar x=-1e-05"), -1e-5);
  EXPECT_TRUE(std::isinf(DefaultOf<double>("float x=-inf")));
  EXPECT_EQ(DefaultOf<int64_t>("Scalar x=2"), 2);
  EXPECT_EQ(DefaultOf<int64_t>("ScalarType? x=long"), AOTI_DTYPE_INT64);
  EXPECT_EQ(DefaultOf<std::string>(R"x(str x="a\",\n)")x"), "a\",\n)");
  EXPECT_EQ(DefaultOf<std::vector<Literal>>("int[3] x=1").size(), 3);
  EXPECT_EQ(DefaultOf<std::vector<Literal>>("bool[] x=[True, False]").size(), 2);
  EXPECT_EQ(DefaultOf<std::monostate>("int[]? x=None"), std::monostate());
}

TEST(OpSchemaTest, RefusesWhatItCannotRead) {
  for (const char* text :
       {"", "(Tensor x)", "(Tensor x, int) -> ()", "(Tensor x, int x) -> ()", "(Dict x) -> ()",
        "(int[][] x) -> ()", "(int x=1.5) -> ()", "(int x=None) -> ()", "(str x='a) -> ()",
        "(Tensor(a x -> ", "() -> () ()"}) {
    EXPECT_THROW(ParseOpSchema(text), Error) << text;
  }
}

}  // namespace
}  // namespace aoti::schemas
