#include "base/json_document.h"

#include <gtest/gtest.h>

#include <string>

namespace aoti {
namespace {

TEST(JsonDocumentTest, BuildsWhatTheLibraryDoes) {
  for (const char* text :
       {"7", R"([[], {}, [1, [-2, "x"], 3.5], null, {"a": {"b": [true]}, "c": 1}])",
        R"({"a": [1, [2]], "b": 0, "a": {"c": 18446744073709551615}})"}) {
    const JsonDocument document(text);
    EXPECT_EQ(document.error(), "");
    EXPECT_EQ(document.root(), nlohmann::json::parse(text));
  }
}

TEST(JsonDocumentTest, IsNullWithAReasonIfMalformedOrTooDeep) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_TRUE(JsonDocument(nested(kMaxJsonDepth)).root().is_array());
  for (const std::string& text :
       {std::string(R"({"a": [1, )"), std::string("[] x"), nested(kMaxJsonDepth + 1)}) {
    const JsonDocument document(text);
    EXPECT_TRUE(document.root().is_null());
    EXPECT_NE(document.error(), "");
  }
}

}  // namespace
}  // namespace aoti
