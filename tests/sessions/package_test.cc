// Models that are loaded together.
#include <aoti/weights.h>

#include <filesystem>
#include <functional>
#include <map>

#include "formats/archive/test_support.h"
#include "formats/archive/zip.h"
#include "formats/tensors/file.h"
#include "tests/cli/aoti.h"
#include "tests/sessions/notebook.h"
#include "tests/support/process.h"
#include "tests/weights/state_dict.h"

namespace aoti::testing {
namespace {

constexpr int64_t kWideBytes = int64_t{1024} * 4096 * sizeof(float);

class EitherFormTest : public ::testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(Forms, EitherFormTest, ::testing::Values("model.pt2", "embedded.pt2"));

TEST_P(EitherFormTest, ModelsShareTheirState) {
  const Package package(Notebook(GetParam()));
  EXPECT_TRUE(Follows(package, nullptr, {"read0", "write1", "read1"}));
  Session session(package);
  EXPECT_TRUE(Follows(package, &session, {"read0", "write1", "read1", "write2", "read2"}));
  EXPECT_TRUE(Follows(package, nullptr, {"read1"}));
}

TEST_P(EitherFormTest, ListsEachWeightOnceAndMarksTheState) {
  const Package package(Notebook(GetParam()));
  std::multimap<std::string, bool> listed;
  for (const WeightInfo& weight : ListWeights(package["read"]))
    listed.emplace(weight.name, weight.is_state);
  const std::multimap<std::string, bool> expected = {
      {"m.count", true},  {"m.embedding.weight", false}, {"m.mixer", true}, {"m.rows", true},
      {"m.scale", false}, {"m.wide.weight", false}};
  EXPECT_EQ(listed, expected);
  const auto printed = Aoti({"inspect", Notebook(GetParam())});
  EXPECT_TRUE(Prints(printed, {"of them are state", "  state\n"}));
}

TEST_P(EitherFormTest, AnUpdateReachesEveryModelAndKeepsEachSessionsState) {
  const Package package(Notebook(GetParam()));
  Session session(package);
  EXPECT_TRUE(Follows(package, &session, {"write1", "write2"}));
  StateDict("notebook", "new").GiveTo(package["write"]);
  EXPECT_TRUE(Follows(package, &session, {"read3"}));
}

TEST_P(EitherFormTest, HoldsOneCopyOfEachWeightAndOfItsPackedForm) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer keeps freed memory";
  const Case write = LoadCase("notebook", "write1");
  const Case read = LoadCase("notebook", "read1");
  const auto bytes_taken = [&](const std::string& precision, const std::string& only) {
    const int64_t before = StatusBytes("RssAnon:");
    const Package package(Notebook(GetParam()), {.model_name = only, .precision = precision});
    if (only.empty()) package["write"].Run(write.inputs);
    package["read"].Run(read.inputs);
    return StatusBytes("RssAnon:") - before;
  };
  for (const char* precision : {"exact", "bf16"}) {
    bytes_taken(precision, "");
    const int64_t one = bytes_taken(precision, "read");
    EXPECT_LT(bytes_taken(precision, ""), one + kWideBytes / 3) << precision;
  }
}

TEST_P(EitherFormTest, AHundredSessionsCostTheirStateAndNoCode) {
  constexpr int64_t kStateBytes = (16 * 4096 + 128 * 128 + 1) * sizeof(float);
  const Package package(Notebook(GetParam()));
  EXPECT_TRUE(Follows(package, nullptr, {"write1", "read1"}));
  const int64_t descriptors = OpenDescriptors();
  const int64_t before = StatusBytes("VmRSS:");
  std::vector<Session> sessions;
  while (sessions.size() < 100) {
    ASSERT_TRUE(Follows(package, &sessions.emplace_back(package), {"write1", "read1"}));
  }
  EXPECT_EQ(OpenDescriptors(), descriptors);
  EXPECT_TRUE(kSanitized || StatusBytes("VmRSS:") - before < 100 * kStateBytes);
}

TEST(PackageTest, GivesItsModelsAndFiles) {
  const std::string bytes = io::ReadFile(Notebook());
  const Package package = Package::FromMemory(bytes.data(), bytes.size());
  EXPECT_EQ(package.model_names(), (std::vector<std::string>{"read", "sample", "write"}));
  EXPECT_EQ(package.File("note"), "kept");
  EXPECT_TRUE(Mentions(ErrorOf([&] { package["red"]; }), {"red", "read, sample, write"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { package["read"].Run({}); }), {":read: "}));
}

TEST(PackageTest, ItsHandlesMayGoInAnyOrder) {
  AotiPackage* package = nullptr;
  AotiModel* handle = nullptr;
  AotiSession* session = nullptr;
  ThrowIfError(aoti_package_load(Notebook().c_str(), nullptr, &package));
  EXPECT_TRUE(Mentions(ErrorOf([&] { ThrowIfError(aoti_package_model(package, "x", &handle)); }),
                       {"no model called \"x\""}));
  ThrowIfError(aoti_package_model(package, "read", &handle));
  ThrowIfError(aoti_package_session(package, nullptr, &session));
  aoti_package_release(package);
  const Case call = LoadCase("notebook", "read0");
  EXPECT_TRUE(MatchesEager(Model(handle).Run(call.inputs, {.session = session}), call.outputs));
  ThrowIfError(aoti_session_reset(session));
  aoti_session_release(session);
}

TEST(PackageTest, WeightsOfOneNameThatDifferStayApart) {
  const Package package(FixturePath("two_models"));
  for (const std::string& name : package.model_names()) {
    EXPECT_TRUE(RunsAs(package[name], LoadCase("two_models", name)));
    EXPECT_EQ(ReadWeight(package["encoder"], name + ".weight").size(0), name == "encoder" ? 4 : 10);
  }
}

TEST(PackageTest, BuffersOfOneFileAreOneState) {
  const Package package(FixturePath("shared_views"));
  const Case call = LoadCase("shared_views");
  const TempDir folder;
  Session session(package);
  session.Run(package["write"], call.inputs);
  session.Save(folder.Path("state"));
  EXPECT_TRUE(MatchesEager(session.Fork().Run(package["read"], call.inputs), call.outputs));
  Session restored(package, {.state_path = folder.Path("state")});
  EXPECT_TRUE(MatchesEager(restored.Run(package["read"], call.inputs), call.outputs));
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { UpdateWeights(package["read"], {{"m.second", call.inputs[0]}}); }),
               {"shares its memory with m.whole"}));
}

TEST(PackageTest, AModelRunsOnlyWhileTheStateInItsCodeIsRight) {
  const Package package(Notebook("inlined.pt2"));
  Session session(package);
  for (Session* state : {&session, static_cast<Session*>(nullptr)}) {
    EXPECT_TRUE(Follows(package, state, {"read0", "write1"}));
    EXPECT_TRUE(Mentions(ErrorOf([&] { return Follows(package, state, {"read1"}); }),
                         {"m.count has changed", "aoti_runner.export"}));
    EXPECT_TRUE(Follows(package, state, {"write2"}));
  }
}

TEST(PackageTest, StateThatWasFoldedIsRefused) {
  EXPECT_TRUE(Mentions(ErrorOf([] { Model(FixturePath("folded_state")); }),
                       {"buffer cache", "use_runtime_constant_folding"}));
}

class PickledWeightsTest : public ::testing::Test {
 protected:
  PickledWeightsTest() {
    for (const formats::Member& entry : formats::ReadZip(OpenFile(FixturePath("shared_views")))) {
      paths_.push_back(folder_.Write(entry.name(), entry.ReadAll()));
    }
  }

  // Why the unpacked package does not load while one of its files has other bytes.
  std::string ErrorWith(std::string_view ending, const std::function<void(std::string&)>& edit) {
    const std::string& path =
        *std::ranges::find_if(paths_, [&](const std::string& x) { return x.ends_with(ending); });
    const std::string original = io::ReadFile(path);
    std::string edited = original;
    edit(edited);
    io::ReplaceFile(path, edited);
    const std::string error = ErrorOf([&] { Package(folder_.path()); });
    io::ReplaceFile(path, original);
    return error;
  }

  std::string ErrorWithConfig(const std::string& text) {
    return ErrorWith("read/weights_config.json", [&](std::string& file) { file = text; });
  }

  std::string ErrorWithWeight(const Files& entries) {
    return ErrorWith("weight_0", [&](std::string& file) { file = MakeZip(entries); });
  }

  TempDir folder_;
  std::vector<std::string> paths_;
};

TEST_F(PickledWeightsTest, OneModelLoadsWithThem) {
  EXPECT_TRUE(RunsAs(Model(Notebook(), {.model_name = "read"}), LoadCase("notebook", "read0")));
  EXPECT_EQ(ErrorWithConfig(R"({"m.second": ["weight_0", [16], [1], 16]})"), "");
}

TEST_F(PickledWeightsTest, ALayoutThatDoesNotFitIsRefused) {
  const std::map<std::string, std::string_view> reasons = {
      {R"(["weight_0", [16], [1], 17])", "does not fit"},
      {R"(["weight_0", [16], [1], -1])", "does not fit"},
      {R"(["weight_0", [16], [1], 9223372036854775807])", "does not fit"},
      {R"(["weight_0", [16], [2], 0])", "stored with others"},
      {R"(["weight_0", [4, 4], [4, 1], 0])", "stored with others"},
      {R"(["../../byteorder", [16], [1], 0])", "has no data/weights/"},
      {R"(["weight_0", [16], [1]])", "expected [file"},
      {"7", "expected [file"}};
  for (const auto& [entry, reason] : reasons) {
    EXPECT_TRUE(Mentions(ErrorWithConfig("{\"m.second\": " + entry + '}'), {"m.second", reason}));
  }
  EXPECT_TRUE(Mentions(ErrorWithConfig(R"({"other": 1})"), {"m.second", "not listed"}));
  EXPECT_TRUE(Mentions(ErrorWithConfig("{"), {"weights_config.json", "damaged"}));
}

TEST_F(PickledWeightsTest, AFileThatDoesNotFitIsRefusedAndNoPickleIsRun) {
  const std::string elements(128, '\0');
  const std::string marker = folder_.Path("marker");
  EXPECT_EQ(ErrorWithWeight({{"a/data.pkl", "cos\nsystem\n(S'touch " + marker + "'\ntR."},
                             {"a/data/0", elements}}),
            "");
  EXPECT_FALSE(std::filesystem::exists(marker));
  EXPECT_TRUE(Mentions(ErrorWithWeight({{"a/data/0", "short"}}), {"does not fit"}));
  EXPECT_TRUE(
      Mentions(ErrorWithWeight({{"a/data/0", elements}, {"a/data/1", elements}}), {"found 2"}));
  EXPECT_TRUE(
      Mentions(ErrorWithWeight({{"a/data/0", elements}, {"a/byteorder", "big"}}), {"endian"}));
  EXPECT_TRUE(Mentions(ErrorWithWeight({{"a/data.pkl", "IntStorage"}, {"a/data/0", elements}}),
                       {"holds int32"}));
  EXPECT_TRUE(
      Mentions(ErrorWith("weight_0", [](std::string& file) { file = "text"; }), {"torch.save"}));
  const auto flip = [](std::string& file) { file[file.find("/data/0") + 100] ^= 1; };
  EXPECT_TRUE(Mentions(ErrorWith("weight_0", flip), {"checksum"}));
}

}  // namespace
}  // namespace aoti::testing
