// Where a bare library's node file comes from, and what a damaged one does.
#include <string>
#include <string_view>

#include "base/fail.h"
#include "formats/archive/zip.h"
#include "tests/custom_ops/support.h"
#include "tests/support/errors.h"
#include "tests/support/layouts.h"
#include "tests/support/torch_versions.h"

namespace aoti::testing {
namespace {

// A fixture's library, outside its package.
class BareLibrary {
 public:
  explicit BareLibrary(std::string_view fixture, std::string_view version = kDefaultTorchVersion)
      : fixture_(fixture), version_(version) {
    const std::string package = FixturePath(fixture, "model.pt2", version);
    path_ = ExtractLibrary(package, folder_);
    const auto members = formats::ReadZip(OpenFile(package));
    for (const formats::Member& member : members) {
      if (!member.name().ends_with(".json")) continue;
      const std::string text(member.ReadAll());
      if (text.find("\"nodes\"") != std::string::npos) nodes_ = text;
    }
  }

  const std::string& path() const { return path_; }
  const TempDir& folder() const { return folder_; }
  const std::string& nodes() const { return nodes_; }

  // The node file with the first `from` changed.
  std::string NodesWith(std::string_view from, std::string_view to) const {
    return std::string(nodes_).replace(nodes_.find(from), from.size(), to);
  }

  ::testing::AssertionResult Run(const std::string& nodes_path = "",
                                 const std::string& nodes_json = "") const {
    LoadOptions options = With(ops_);
    options.fallback_checks = version_ != "2.6.0";  // Its libraries have no checks.
    options.nodes_path = nodes_path;
    options.nodes_json = nodes_json;
    return RunsAsEager(Model(path_, options), fixture_, "default", version_);
  }

  // The error of loading and running with this node file.
  std::string ErrorWith(const std::string& nodes_json) const {
    return ErrorOf([&] { static_cast<void>(Run("", nodes_json)); });
  }

 private:
  std::string fixture_;
  std::string version_;
  Ops ops_ = MatrixOps();
  TempDir folder_;
  std::string path_;
  std::string nodes_;
};

// A node file in which both calls of op_scale are this one.
std::string TwoNodes(std::string_view target, std::string_view second_argument) {
  const std::string node =
      Concat(R"({"name": "buf0", "node": {"target": ")", target, R"(", "inputs": [)",
             R"({"name": "x", "arg": {"as_tensor": {"name": "x"}}}, {"name": "y", "arg": )",
             second_argument, R"(}], "outputs": [{"as_tensor": {"name": "buf0"}}]}})");
  return Concat(R"({"nodes": [)", node, ", ", node, "]}");
}

class BareLibraryTest : public ::testing::TestWithParam<std::string> {
 protected:
  const BareLibrary library_{"op_scale", GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Torch, BareLibraryTest, ::testing::ValuesIn(TorchVersions()), VersionName);

TEST_P(BareLibraryTest, FindsTheNodeFileBesideIt) {
  library_.folder().Write("model.json", library_.nodes());
  EXPECT_TRUE(library_.Run());
}

TEST_P(BareLibraryTest, PrefersAGivenPathOrText) {
  library_.folder().Write("model.json", "not the node file");
  EXPECT_TRUE(library_.Run(library_.folder().Write("other/calls.json", library_.nodes())));
  EXPECT_TRUE(library_.Run("", library_.nodes()));
}

TEST_P(BareLibraryTest, SaysThatItNeedsANodeFile) {
  EXPECT_TRUE(Mentions(library_.ErrorWith(""), {"node file", ".json", "--nodes"}));
  EXPECT_TRUE(Mentions(
      ErrorOf([&] { static_cast<void>(library_.Run(library_.folder().Path("absent.json"))); }),
      {"absent.json"}));
}

TEST_P(BareLibraryTest, RefusesACallBeyondTheLastNode) {
  const std::string& nodes = library_.nodes();
  const std::string first_only = nodes.substr(0, nodes.rfind(", {\"name\": \"buf")) + "]}";
  EXPECT_TRUE(Mentions(library_.ErrorWith(first_only), {"node file", "1"}));
}

TEST_P(BareLibraryTest, RefusesACallWithOtherSlotsThanItsNode) {
  EXPECT_TRUE(
      Mentions(library_.ErrorWith(TwoNodes("matrix::exchange", R"({"as_tensor": {"name": "y"}})")),
               {"matrix::exchange", "buf0", "2", "3", "tensors"}));

  const std::string one_more_int = R"({"nodes": [{"name": "buf0", "node": {
      "target": "matrix::multiples",
      "inputs": [{"name": "x", "arg": {"as_tensor": {"name": "x"}}},
                 {"name": "count", "arg": {"as_int": 1}}],
      "outputs": [{"as_tensors": [{"name": "buf1"}]}]}}]})";
  EXPECT_TRUE(Mentions(library_.ErrorWith(one_more_int), {"matrix::multiples", "buf0", "int"}));
}

TEST(NodeFileTest, MalformedOnesAreRefused) {
  const BareLibrary library("op_scale");
  for (const std::string& nodes : {
           std::string("plain text"),
           std::string("[]"),
           std::string("{}"),
           std::string(R"({"nodes": 3})"),
           std::string(R"({"nodes": [null]})"),
           std::string(100000, '['),
           library.nodes().substr(0, library.nodes().size() / 2),
           library.NodesWith("\"target\"", "\"tarmac\""),
           library.NodesWith("\"matrix::scale\"", "7"),
           library.NodesWith("\"outputs\"", "\"outlets\""),
           TwoNodes("matrix::scale", "{}"),
           TwoNodes("matrix::scale", R"({"as_float": "two"})"),
           TwoNodes("matrix::scale", R"({"as_floats": 2.0})"),
       }) {
    EXPECT_TRUE(Mentions(library.ErrorWith(nodes), {"node file"})) << nodes.substr(0, 300);
  }
}

TEST(NodeFileTest, UnknownFieldsAreIgnored) {
  const BareLibrary library("op_scale");
  EXPECT_TRUE(library.Run("", library.NodesWith("\"target\"", R"("new": [{}], "target")")));
}

TEST(NodeFileTest, UnknownValuesAreNamed) {
  const BareLibrary library("op_scale");
  const auto error_with = [&](std::string_view argument) {
    return library.ErrorWith(TwoNodes("matrix::scale", argument));
  };
  EXPECT_TRUE(Mentions(error_with(R"({"as_scalar_type": 977})"), {"buf0", "dtype", "977"}));
  EXPECT_TRUE(Mentions(error_with(R"({"as_scalar_type": 0})"), {"buf0", "dtype"}));
  EXPECT_TRUE(Mentions(error_with(R"({"as_layout": 977})"), {"buf0", "layout", "977"}));
  EXPECT_TRUE(Mentions(error_with(R"({"as_memory_format": -977})"), {"buf0", "format", "-977"}));
  EXPECT_TRUE(Mentions(error_with(R"({"as_device": {"type": "abacus"}})"), {"buf0", "abacus"}));
  EXPECT_TRUE(Mentions(error_with(R"({"as_hologram": 1})"), {"buf0", "as_hologram"}));
}

TEST(NodeFileTest, ATorchbindObjectIsRefused) {
  const BareLibrary library("op_scale");
  constexpr std::string_view kObject =
      R"({"as_custom_obj": {"name": "queue", "class_fqn": "__torch__.torch.classes.demo.Queue"}})";
  for (const std::string_view target : {"matrix::scale", "call_torchbind"}) {
    EXPECT_TRUE(Mentions(library.ErrorWith(TwoNodes(target, kObject)), {"orchbind"}));
  }
}

// The model finds the wrong strides only after it has written to an input and to its buffer.
TEST(RestartTest, WritesOnceThoughAPermutedInputMakesItStartAgain) {
  const char* fixture = "dynamic_after_writes";
  const BareLibrary library(fixture);
  const Ops ops = MatrixOps();
  LoadOptions options = With(ops);
  options.nodes_json = library.nodes();
  const Model model(library.path(), options);
  for (const std::string name : {"default", "second"}) {
    const Case call = LoadCase(fixture, name);
    const float before = call.inputs[0].at<float>({0, 0});
    Reversed permuted(call.inputs[1]);
    EXPECT_TRUE(MatchesEager(model.Run({call.inputs[0], permuted.tensor()}), call.outputs)) << name;
    EXPECT_EQ(call.inputs[0].at<float>({0, 0}), before + 1);
  }
}

}  // namespace
}  // namespace aoti::testing
