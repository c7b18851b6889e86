#include "schemas/op_calls.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "base/fail.h"
#include "tests/support/errors.h"

namespace aoti::schemas {
namespace {

using testing::ErrorOf;

std::string NodeFile(std::string_view argument, std::string_view result = R"({"as_none": true})") {
  return Concat(R"({"version": 9, "nodes": [{"name": "buf0", "node": {"metadata": {},)",
                R"("target": "demo::op.default", "inputs": [{"name": "x", "kind": 1, "arg": )",
                argument, R"(}], "outputs": [)", result, "]}}]}");
}

class Translation : public ::testing::Test {
 protected:
  // Valid until the next call.
  const fb::Node& Node(const std::string& json) {
    bytes_ = TranslateNodeFile(json);
    return *VerifyOpCalls(bytes_).nodes()->Get(0);
  }
  const fb::Argument& Argument(std::string_view json) {
    return *Node(NodeFile(json)).inputs()->Get(0);
  }

 private:
  std::vector<uint8_t> bytes_;
};

TEST_F(Translation, KeepsNamesAndDropsTheDefaultOverload) {
  const fb::Node& node =
      Node(NodeFile(R"({"as_int": -3, "note": 1})", R"({"as_tensor": {"name": "buf1"}})"));
  EXPECT_EQ(node.name()->str(), "buf0");
  EXPECT_EQ(node.target()->str(), "demo::op");
  EXPECT_EQ(node.inputs()->Get(0)->name()->str(), "x");
  EXPECT_EQ(node.inputs()->Get(0)->ints()->Get(0), -3);
  EXPECT_EQ(node.outputs()->Get(0)->tensors()->Get(0)->str(), "buf1");
}

TEST_F(Translation, ReadsNonFiniteNumbersBareOrQuoted) {
  for (const char* json : {R"({"as_floats": [Infinity, -Infinity, NaN, 2]})",
                           R"({"as_floats": ["Infinity", "-Infinity", "NaN", 2.0]})"}) {
    const auto& floats = *Argument(json).floats();
    EXPECT_EQ(floats[0], INFINITY);
    EXPECT_EQ(floats[1], -INFINITY);
    EXPECT_TRUE(std::isnan(floats[2]));
    EXPECT_EQ(floats[3], 2.0);
  }
  EXPECT_EQ(Argument(R"({"as_string": "a \" NaN [ \\"})").strings()->Get(0)->str(),
            "a \" NaN [ \\");
}

TEST_F(Translation, GivesEnumsTheirRunTimeNumbers) {
  EXPECT_EQ(Argument(R"({"as_scalar_type": 7})").dtype(), fb::DType::kFloat32);
  EXPECT_EQ(Argument(R"({"as_layout": 6})").layout(), fb::Layout::kMkldnn);
  EXPECT_EQ(Argument(R"({"as_memory_format": 4})").memory_format(), fb::MemoryFormat::kPreserve);
  EXPECT_EQ(Argument(R"({"as_device": {"type": "meta"}})").device_type(), fb::DeviceType::kMeta);
  EXPECT_EQ(Argument(R"({"as_device": {"type": "cpu", "index": null}})").device_index(), -1);
  EXPECT_EQ(Argument(R"({"as_device": {"type": "cpu", "index": 0}})").device_index(), 0);
}

TEST_F(Translation, KeepsEmptyListsAndAbsentItems) {
  EXPECT_EQ(Argument(R"({"as_ints": []})").ints()->size(), 0U);
  EXPECT_EQ(Argument(R"({"as_tensors": []})").tensors()->size(), 0U);
  EXPECT_EQ(Argument(R"({"as_strings": []})").strings()->size(), 0U);
  EXPECT_TRUE(Argument(R"({"as_bools": [false, true]})").bools()->Get(1));
  const auto& ints = *Argument(R"({"as_sym_ints": [{"as_name": "s0"}, {"as_int": 4}]})").ints();
  EXPECT_EQ(ints[0], 0);
  EXPECT_EQ(ints[1], 4);
  const auto& tensors =
      *Argument(R"({"as_optional_tensors": [{"as_none": []}, {"as_tensor": {"name": "a"}}]})")
           .tensors();
  EXPECT_EQ(tensors[0]->str(), "");
  EXPECT_EQ(tensors[1]->str(), "a");
}

TEST_F(Translation, LeavesUnusableKindsForTheCallerToName) {
  EXPECT_EQ(TagName(Argument(R"({"as_custom_obj": {"name": "o"}})").kind()), "as_custom_obj");
  EXPECT_EQ(TagName(Argument(R"({"as_int_lists": [[1]]})").kind()), "as_int_lists");
}

TEST(NodeFile, SaysWhatIsWrongAndWhere) {
  const std::string where = "node buf0 (demo::op): argument x: ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "not valid JSON"},
      {NodeFile("{}").substr(0, 40), "not valid JSON"},
      {NodeFile(R"({"as_float": 1e999})"), "not valid JSON"},
      {std::string(100'000, '['), "nested more than 64 deep"},
      {std::string(kMaxNodeFileBytes + 1, ' '), "the limit is"},
      {"{}", R"(the field "nodes" is missing)"},
      {R"({"nodes": [{"name": "n"}]})", R"(node n: the field "node" is missing)"},
      {NodeFile("3"), where + "expected a tagged value, found 3"},
      {NodeFile(R"({"as_int": 1, "as_bool": true})"), where + "expected one tag"},
      {NodeFile(R"({"as_set": []})"), where + "unknown tag as_set"},
      {NodeFile(R"({"as_scalar_type": 99})"), where + "unknown dtype 99"},
      {NodeFile(R"({"as_layout": 0})"), where + "unknown layout 0"},
      {NodeFile(R"({"as_memory_format": 5})"), where + "unknown memory format 5"},
      {NodeFile(R"({"as_device": {"type": "tpu"}})"), where + "unknown device type tpu"},
      {NodeFile(R"({"as_device": {"type": "cpu", "index": -2}})"), where + "expected a device"},
      {NodeFile(R"({"as_int": 9223372036854775808})"), where + "expected a 64-bit integer"},
      {NodeFile(R"({"as_float": "many"})"), where + "expected a number"},
      {NodeFile(R"({"as_int": 1})", R"({"as_tensors": 1})"), "result 0: expected a list"},
  };
  for (const auto& [json, expected] : cases) {
    const std::string message = ErrorOf([&] { TranslateNodeFile(json); });
    EXPECT_NE(message.find(expected), std::string::npos) << message << "\nlacks " << expected;
  }
}

std::string VerifyResult(fb::ArgumentKind kind, const std::vector<int64_t>* ints,
                         fb::DType dtype = {}) {
  flatbuffers::FlatBufferBuilder builder;
  const std::vector<flatbuffers::Offset<fb::Argument>> inputs;
  const std::vector outputs = {fb::CreateArgumentDirect(builder, nullptr, kind, ints, nullptr,
                                                        nullptr, nullptr, nullptr, dtype)};
  const std::vector nodes = {fb::CreateNodeDirect(builder, "n", "a::b", &inputs, &outputs)};
  fb::FinishOpCallsBuffer(builder, fb::CreateOpCallsDirect(builder, &nodes));
  return ErrorOf([&] { VerifyOpCalls({builder.GetBufferPointer(), builder.GetSize()}); });
}

TEST(VerifyOpCalls, RefusesWhatCouldNotBeReadBlindly) {
  using enum fb::ArgumentKind;
  const std::vector<int64_t> two = {1, 2};
  const std::string where = "node n (a::b): result 0: ";
  EXPECT_EQ(VerifyResult(kInts, &two), "");
  EXPECT_EQ(VerifyResult(kInt, &two), where + "expected 1 value, found 2");
  EXPECT_EQ(VerifyResult(kTensor, &two), where + "its values are missing");
  EXPECT_EQ(VerifyResult(kUnknown, nullptr), where + "it has no kind");
  EXPECT_EQ(VerifyResult(fb::ArgumentKind{11}, nullptr), where + "unknown kind 11");
  EXPECT_EQ(VerifyResult(kScalarType, nullptr, fb::DType{12}), where + "unknown dtype 12");
}

TEST(VerifyOpCalls, RefusesATruncatedBuffer) {
  const std::vector<uint8_t> bytes = TranslateNodeFile(NodeFile(R"({"as_ints": [1, 2]})"));
  for (size_t size = 0; size + 8 < bytes.size(); ++size) {
    EXPECT_EQ(ErrorOf([&] { VerifyOpCalls({bytes.data(), size}); }),
              "the serialized op calls are damaged");
  }
}

}  // namespace
}  // namespace aoti::schemas
