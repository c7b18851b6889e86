// Inputs that once broke a property of a fuzz target.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "abi_check/manifest/manifest.h"
#include "formats/archive/test_support.h"
#include "schemas/op_calls.h"
#include "schemas/tuning_file.h"

namespace aoti::fuzz {
namespace {

namespace fb = schemas::fb;
using testing::ErrorOf;
using ::testing::HasSubstr;

TEST(FindingsTest, ATuningFileKeepsANullInAName) {
  const schemas::TuningFile tuning = {.choices = {{{"a\0b", 3}, {1}, 1, {"c\0d", 3}}}};
  const std::string file = schemas::WriteTuningFile(tuning);
  EXPECT_EQ(schemas::ReadTuningFile(*ViewMemory(testing::BytesOf(file))), tuning);
}

TEST(FindingsTest, ANumberInAManifestDoesNotWrapAround) {
  EXPECT_THAT(ErrorOf([] { check::ReadManifest(R"({"aoti_manifest": 4294967297})"); }),
              HasSubstr("to be a small number, found 4294967297"));
}

TEST(FindingsTest, TheValuesOfAnOpCallMustBeAligned) {
  std::vector<uint8_t> bytes = schemas::TranslateNodeFile(
      R"({"nodes": [{"name": "n", "node": {"target": "a::b", "outputs": [],
          "inputs": [{"name": "x", "arg": {"as_ints": [1, 0]}}]}}]})");
  const fb::Argument* argument = schemas::VerifyOpCalls(bytes).nodes()->Get(0)->inputs()->Get(0);
  // Moves the vector's start by 4 bytes, which makes the 1 its length.
  const uint8_t* offset =
      reinterpret_cast<const flatbuffers::Table*>(argument)->GetAddressOf(fb::Argument::VT_INTS);
  bytes[offset - bytes.data()] += 4;
  EXPECT_THAT(ErrorOf([&] { schemas::VerifyOpCalls(bytes); }), HasSubstr("not aligned"));
}

}  // namespace
}  // namespace aoti::fuzz
