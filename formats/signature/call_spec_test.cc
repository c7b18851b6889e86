#include "formats/signature/call_spec.h"

#include <gtest/gtest.h>

namespace aoti::formats {
namespace {

Names InputNames(std::string_view spec, size_t count, const Names& arguments = {},
                 size_t min_weights = 0) {
  return CertainInputNames(PossibleInputNames(spec, count, {arguments, min_weights}), count);
}

constexpr const char* kLeaf = R"({"type": null, "context": null, "children_spec": []})";

// In `context`, ' stands for a quote.
std::string Node(std::string_view context, const Names& children) {
  std::string json = R"({"type": "some.type", "context": ")";
  for (const char c : context) json += c == '\'' ? std::string("\\\"") : std::string(1, c);
  json += R"(", "children_spec": [)";
  for (const std::string& child : children) json += (&child == children.data() ? "" : ",") + child;
  return json + "]}";
}

std::string Tuple(const Names& children) { return Node("null", children); }
std::string Spec(const std::string& tree) { return "[1, " + tree + "]"; }

TEST(CallSpecTest, NamesKeywordsByPath) {
  const std::string cache = Tuple({Node("['key']", {kLeaf})});
  const std::string spec =
      Spec(Tuple({Tuple({Node("['x']", {kLeaf})}), Node("['mask', 'cache']", {kLeaf, cache})}));
  EXPECT_EQ(InputNames(spec, 3), (Names{"input0", "mask", "cache.0.key"}));
}

TEST(CallSpecTest, SkipsOtherLeavesOnlyWhereCertain) {
  const std::string spec = Spec(Tuple({Tuple({}), Node("['a', 'b', 'c']", {kLeaf, kLeaf, kLeaf})}));
  const Names numbered = {"input0", "input1"};
  EXPECT_EQ(InputNames(spec, 2), numbered);
  EXPECT_EQ(InputNames(spec, 2, Names{"arg5_1", "arg7_1"}), (Names{"a", "c"}));
  EXPECT_EQ(InputNames(spec, 2, Names{"arg5_1", "arg6_1"}), numbered);
  EXPECT_EQ(InputNames(spec, 2, Names{"arg5_1", "arg6_1"}, 5), (Names{"a", "b"}));
  EXPECT_EQ(InputNames(spec, 2, Names{"arg5_1", "arg9_1"}), numbered);
}

TEST(CallSpecTest, ListsEveryPlaceThatTheInputsMayHave) {
  const std::string spec = Spec(Tuple({Tuple({}), Node("['a', 'b', 'c']", {kLeaf, kLeaf, kLeaf})}));
  const Names arguments = {"arg5_1", "arg6_1"};
  EXPECT_EQ(PossibleInputNames(spec, 2, {arguments}), (std::vector<Names>{{"a", "b"}, {"b", "c"}}));
  EXPECT_EQ(FindInputLeaves(spec, {arguments}).earliest, (std::vector<int64_t>{0, 1}));
  EXPECT_EQ(FindInputLeaves(spec, {arguments}).slack, 1);
  EXPECT_EQ(FindInputLeaves(spec, {arguments, 5}).slack, 0);
}

TEST(CallSpecTest, TakesNoFlagForATensorUnlessItMust) {
  const auto names = [](const char* keys, const Names& arguments) {
    return InputNames(Spec(Tuple({Tuple({}), Node(keys, {kLeaf, kLeaf, kLeaf})})), 2, arguments);
  };
  EXPECT_EQ(names("['a', 'b', 'use_cache']", {"arg5_1", "arg6_1"}), (Names{"a", "b"}));
  EXPECT_EQ(names("['return_dict', 'a', 'b']", {"arg5_1", "arg6_1"}), (Names{"a", "b"}));
  EXPECT_EQ(names("['a', 'b', 'use_c']", {"arg5_1", "arg7_1"}), (Names{"a", "use_c"}));
}

TEST(CallSpecTest, NamesAreDistinct) {
  const std::string spec = Spec(Tuple({Tuple({kLeaf}), Node("['input0']", {kLeaf})}));
  EXPECT_EQ(InputNames(spec, 2), (Names{"input0", "input1"}));
}

TEST(CallSpecTest, NamesOutputs) {
  const std::string dict = Spec(Node("['logits', 'past']", {kLeaf, Tuple({kLeaf})}));
  EXPECT_EQ(OutputNames(dict, 2), (Names{"logits", "past.0"}));
  EXPECT_EQ(OutputNames(dict, 3), (Names{"output0", "logits", "past.0"}));
  EXPECT_EQ(OutputNames(dict, 1), Names{"output0"});
  EXPECT_EQ(OutputNames(Spec(Node("[['a'], ['absent']]", {kLeaf})), 1), Names{"a"});
  EXPECT_EQ(OutputNames(Spec(Tuple({kLeaf, kLeaf})), 2), (Names{"output0", "output1"}));
}

TEST(CallSpecTest, MalformedSpecsGiveNumbers) {
  std::string deep = Node("['a']", {kLeaf});
  for (int i = 0; i < 2000; ++i) deep = Tuple({deep});
  for (const std::string& spec : Names{"", "[1, 2]", "{}", std::string(100'000, '['), Spec(deep)}) {
    EXPECT_EQ(InputNames(spec, 1), Names{"input0"});
    EXPECT_EQ(OutputNames(spec, 1), Names{"output0"});
  }
}

}  // namespace
}  // namespace aoti::formats
