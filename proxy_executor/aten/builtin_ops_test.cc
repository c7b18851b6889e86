#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "base/fail.h"
#include "proxy_executor/registry/op_registry.h"
#include "schemas/op_schema.h"
#include "tests/support/fixtures.h"

namespace aoti::proxy {
namespace {

std::string Describe(const schemas::Literal& literal) {
  const auto describe = []<typename T>(const T& value) -> std::string {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return "None";
    } else if constexpr (std::is_same_v<T, std::vector<schemas::Literal>>) {
      std::string items;
      for (const schemas::Literal& item : value) items += Describe(item) + ",";
      return "[" + items + "]";
    } else {
      return Concat(value);
    }
  };
  return std::visit(describe, literal.value);
}

// All that a caller can tell of a schema, with a line for each parameter and result.
std::string Describe(const schemas::OpSchema& schema) {
  std::string text;
  for (const schemas::OpParameter& parameter : schema.parameters) {
    text += Concat(parameter.keyword_only ? "* " : "", parameter.type, " ", parameter.name);
    text += parameter.default_value ? "=" + Describe(*parameter.default_value) + "\n" : "\n";
  }
  for (const schemas::OpType& result : schema.results) text += Concat("-> ", result, "\n");
  return text;
}

TEST(BuiltinOpsTest, EverySchemaIsPyTorchs) {
  std::map<std::string, std::string> pytorch;
  std::ifstream file(testing::FixturePath("aten_schemas", "schemas.txt"));
  for (std::string line; std::getline(file, line);) pytorch[line.substr(0, line.find('('))] = line;

  ASSERT_FALSE(BuiltinOps().ops().empty());
  for (const auto& [name, op] : BuiltinOps().ops()) {
    if (name.starts_with("transformers::")) continue;  // //tests/architectures runs it.
    ASSERT_TRUE(pytorch.contains(name)) << "PyTorch has no " << name;
    EXPECT_EQ(Describe(op->schema), Describe(schemas::ParseOpSchema(pytorch[name]))) << name;
  }
}

}  // namespace
}  // namespace aoti::proxy
