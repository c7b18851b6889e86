#include "abi_check/manifest/manifest_diff.h"

#include <gtest/gtest.h>

#include "abi_check/manifest/schema_changes.h"

namespace aoti::check {
namespace {

using schemas::ParseOpSchema;

Manifest Example() {
  return {.runtime_abi = {1, 2},
          .plugin_abi = {1, 0},
          .platform = {"linux", "x86_64", {"AVX2"}},
          .functions = {"aoti_torch_cpu_mm_out"},
          .ops = {{"demo::scale", ParseOpSchema("(Tensor x, float by=1) -> Tensor")}},
          .op_libraries = {"libdemo.so"},
          .libraries = {{"libc.so.6", {{"GLIBC_2.28"}, {}}}}};
}

bool Keeps(std::string_view before, std::string_view after) {
  return KeepsEveryCall(ParseOpSchema(before), ParseOpSchema(after));
}

TEST(ManifestDiffTest, TextLosesNothing) {
  EXPECT_TRUE(DiffManifests(Example(), ReadManifest(WriteManifest(Example()))).empty());
  const std::string schema =
      R"((Tensor(a!)? x, int[] k=[1, -2], *, Scalar s=1.0, str m="a\"b", int? n=None) -> ())";
  EXPECT_EQ(FullSchemaText(ParseOpSchema(schema)), schema);
}

TEST(ManifestDiffTest, AnAdditionIsCompatibleAndItsReverseBreaks) {
  const std::vector<void (*)(Manifest&)> additions = {
      [](Manifest& m) { ++m.runtime_abi.minor; },
      [](Manifest& m) { ++m.plugin_abi.minor; },
      [](Manifest& m) { m.platform.instruction_sets.insert("AVX512"); },
      [](Manifest& m) { m.cuda_capabilities.push_back(90); },
      [](Manifest& m) { m.functions.insert("aoti_torch_new"); },
      [](Manifest& m) { m.ops["demo::new"]; },
      [](Manifest& m) { m.cuda_ops.insert("demo::scale"); },
      [](Manifest& m) { m.ops["demo::scale"].parameters[0].type.optional = true; },
      [](Manifest& m) { m.op_libraries.insert("libnew.so"); },
      [](Manifest& m) { m.libraries["libm.so.6"]; },
      [](Manifest& m) { m.libraries["libc.so.6"].versions.insert("GLIBC_2.34"); },
      [](Manifest& m) { m.libraries["libc.so.6"].symbols.insert("new"); }};
  for (const auto add : additions) {
    Manifest larger = Example();
    add(larger);
    const std::vector<Change> forward = DiffManifests(Example(), larger);
    ASSERT_EQ(forward.size(), 1);
    EXPECT_FALSE(forward[0].breaking) << forward[0].message;
    EXPECT_TRUE(DiffManifests(larger, Example()).at(0).breaking) << forward[0].message;
  }
}

TEST(ManifestDiffTest, AnotherMachineOrMajorVersionBreaks) {
  Manifest other = Example();
  other.runtime_abi = {2, 5};
  other.platform.machine = "aarch64";
  const std::vector<Change> changes = DiffManifests(Example(), other);
  ASSERT_EQ(changes.size(), 2);
  EXPECT_TRUE(changes[0].breaking && changes[1].breaking);
  EXPECT_EQ(changes[1].message, "the machine changed from x86_64 to aarch64");
}

TEST(ManifestDiffTest, ASchemaMayChangeOnlyIfEveryOldCallFits) {
  EXPECT_TRUE(Keeps("(int a) -> ()", "(Scalar a, int b=0) -> ()"));
  EXPECT_TRUE(Keeps("(int a) -> ()", "(int a=3) -> ()"));
  EXPECT_TRUE(Keeps("(int a) -> ()", "(int) -> ()"));
  EXPECT_FALSE(Keeps("(int a) -> ()", "(int a, int b) -> ()"));
  EXPECT_FALSE(Keeps("(int a) -> ()", "(int b) -> ()"));
  EXPECT_FALSE(Keeps("(int a) -> ()", "(float a) -> ()"));
  EXPECT_FALSE(Keeps("(int a) -> ()", "(int a) -> Tensor"));
  EXPECT_FALSE(Keeps("(int) -> ()", "(int a) -> ()"));
  EXPECT_FALSE(Keeps("(int a=1) -> ()", "(int) -> ()"));
  EXPECT_FALSE(Keeps("(int a=1) -> ()", "(int a=2) -> ()"));
  EXPECT_FALSE(Keeps("(int a=1) -> ()", "() -> ()"));
  EXPECT_FALSE(Keeps("(int a=0, int b=0) -> ()", "(int b=0, int a=0) -> ()"));
  EXPECT_FALSE(Keeps("(Tensor a) -> ()", "(Tensor(a!) a) -> ()"));
}

}  // namespace
}  // namespace aoti::check
