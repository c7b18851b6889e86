#include <aoti/replay.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <thread>
#include <vector>

#include "formats/tensors/file.h"
#include "tests/cli/aoti.h"
#include "tests/observe/support.h"

namespace aoti::testing {
namespace {

using nlohmann::json;
using Statuses = std::vector<std::string>;

class ReplayTest : public ::testing::Test {
 protected:
  // Returns the run's error.
  std::string Record(const char* fixture, const Model& model) const {
    const Observer recorder = Observer::Recorder(path);
    std::string error = ErrorOf([&] { RunWith(model, LoadCase(fixture).inputs, recorder); });
    recorder.Finish();
    return error;
  }

  json Calls(const Ops& ops, ReplayOptions options = {}) const {
    options.ops = ops.get();
    return json::parse(Replay(path, options)).at("calls");
  }

  static Statuses StatusesOf(const json& calls) {
    Statuses statuses;
    for (const json& call : calls) statuses.push_back(call.at("status"));
    return statuses;
  }

  const TempDir folder;
  const std::string path = folder.Path("ops.calls");
};

// The ops of op_arguments return the text of their arguments, strides included.
TEST_F(ReplayTest, EveryKindOfArgumentAndResultComesBack) {
  for (const char* fixture : {"op_arguments", "op_results", "op_mutation", "op_aten"}) {
    ASSERT_EQ(Record(fixture, Load(fixture, MatrixOps())), "");
    const json calls = Calls(MatrixOps(), {.rtol = 0});
    ASSERT_FALSE(calls.empty());
    EXPECT_EQ(StatusesOf(calls), Statuses(calls.size(), "matches")) << calls.dump(1);
  }
  EXPECT_EQ(folder.List(), std::vector<std::string>{"ops.calls"});
}

TEST_F(ReplayTest, ReportsEachWayInWhichAnOpCanChange) {
  Record("op_scale", Load("op_scale", MatrixOps()));
  const auto first_call = [&](const Ops& ops, const ReplayOptions& options = {}) {
    return Calls(ops, options).at(0).dump();
  };
  const Ops inexact = ScaleAs([](Context& context, TensorView x, double factor) {
    return Scale(context, x, factor * 1.01);
  });
  EXPECT_TRUE(Mentions(first_call(inexact), {"differs", "result 0", "elements differ"}));
  EXPECT_TRUE(Mentions(first_call(inexact, {.rtol = 0.02}), {"matches"}));
  EXPECT_TRUE(
      Mentions(first_call(ScaleAs(ScaleByColumns)), {"differs", "strides=[4, 1], got [1, 4]"}));
  EXPECT_TRUE(
      Mentions(first_call(ScaleAs([](TensorView, double) {})), {"differs", "(a tensor), got ()"}));
  EXPECT_TRUE(
      Mentions(first_call(ScaleAs([](TensorView, int64_t) {})), {"failed", "it takes int"}));
  EXPECT_TRUE(Mentions(first_call(ScaleAs([](TensorView, double) { FailSecondCall(3); })),
                       {"failed", "no threes"}));
  EXPECT_TRUE(Mentions(first_call(Ops()), {"missing", "matrix::scale"}));
}

TEST_F(ReplayTest, ComparesWhatAnOpWrites) {
  Record("op_mutation", Load("op_mutation", MatrixOps()));
  Ops ops = MatrixOps({"matrix::accumulate"});
  ops.Def("matrix::accumulate", [](MutableTensorView, TensorView) {});
  const json calls = Calls(ops, {.filter = "accumulate,-each"});
  EXPECT_EQ(StatusesOf(calls), Statuses(2, "differs"));
  EXPECT_TRUE(Mentions(calls.dump(), {"argument 0 ("}));
}

TEST_F(ReplayTest, AFailingCallIsRecorded) {
  EXPECT_NE(Record("op_scale", LoadScale(FailSecondCall)), "");
  const json calls = Calls(MatrixOps());
  EXPECT_EQ(StatusesOf(calls), (Statuses{"matches", "unchecked"}));
  EXPECT_TRUE(Mentions(calls[1].dump(), {"no threes"}));
}

TEST_F(ReplayTest, ConcurrentRunsShareARecordingThatFinishesItself) {
  {
    const Observer recorder = Observer::Recorder(path);
    const Model model =
        LoadScale([](double) { std::this_thread::yield(); }, {.observe = Adding({&recorder})});
    const Case call = LoadCase("op_scale");
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 10; ++i) model.Run(call.inputs);
      });
    }
  }
  EXPECT_EQ(StatusesOf(Calls(MatrixOps())), Statuses(80, "matches"));
}

TEST_F(ReplayTest, EveryTruncationAndEveryFlippedByteIsAnError) {
  Record("op_scale", Load("op_scale", MatrixOps()));
  const std::string whole = io::ReadFile(path);
  const Ops ops = MatrixOps();
  const std::string damaged = folder.Write("damaged", "");  // Once, as that waits for the disk.
  const auto error_for = [&](const std::string& bytes) {
    std::fstream(damaged, std::ios::in | std::ios::out | std::ios::binary) << bytes;
    std::filesystem::resize_file(damaged, bytes.size());
    return ErrorOf([&] { Replay(damaged, {.ops = ops.get()}); });
  };
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 0x10;
    ASSERT_TRUE(Mentions(error_for(flipped), {"damaged: it is ", " damaged"})) << at;
    ASSERT_TRUE(
        Mentions(error_for(whole.substr(0, at)), {at < 12 ? "not a recording" : "truncated"}))
        << at;
  }
  EXPECT_TRUE(Mentions(error_for(whole + "x"), {"follow the end"}));
  EXPECT_TRUE(Mentions(error_for(io::ReadFile(FixturePath("mlp"))), {"not a recording"}));
}

TEST_F(ReplayTest, ACrashLeavesTheOldFileWholeAndTheCallBesideIt) {
  constexpr const char* kCrashing = "tests/observe/libcrashing.so";
  folder.Write("ops.calls", "old");
  const ProcessResult run =
      Aoti({"run", FixturePath("op_scale"), "--random", "--ops", kCrashing, "--record", path});
  EXPECT_EQ(run.status, 128 + SIGABRT) << run;
  EXPECT_EQ(io::ReadFile(path), "old");

  const std::string partial = path + ".partial";
  EXPECT_TRUE(
      Fails(Aoti({"replay", partial, "--ops", kCrashing}), 1, {"truncated", "--partial", " 2 "}));
  EXPECT_EQ(Aoti({"replay", partial, "--ops", kCrashing, "--partial"}).status, 128 + SIGABRT);
  const Ops ops = MatrixOps();
  EXPECT_EQ(
      StatusesOf(json::parse(Replay(partial, {.ops = ops.get(), .partial = true})).at("calls")),
      (Statuses{"matches", "unchecked"}));
}

TEST_F(ReplayTest, APathThatCannotBeWrittenIsAnError) {
  EXPECT_TRUE(
      Fails(Aoti({"run", FixturePath("op_aten"), "--random", "--record", folder.Path("absent/x")}),
            1, {"cannot write", "absent"}));
  EXPECT_TRUE(Fails(Aoti({"run", FixturePath("op_aten"), "--random", "--record", "/dev/full"}), 1,
                    {"cannot write /dev/full", "No space"}));
}

TEST_F(ReplayTest, AnOlderRecordingSurvivesARefusedRunAndARival) {
  folder.Write("ops.calls", "old");
  const Observer recorder = Observer::Recorder(path);
  EXPECT_TRUE(Mentions(ErrorOf([&] { Observer::Recorder(path); }), {"being written already"}));
  EXPECT_THROW(RunWith(Load("op_scale", MatrixOps()), {}, recorder), Error);
  recorder.Finish();
  EXPECT_EQ(io::ReadFile(path), "old");
  EXPECT_EQ(folder.List().size(), 1);
}

TEST_F(ReplayTest, AnEmptyRecordingDoesNotPass) {
  const ProcessResult run = Aoti({"run", FixturePath("mlp"), "--random", "--record", path});
  EXPECT_TRUE(Prints(run));
  EXPECT_TRUE(Mentions(run.err, {"warning", "no call was recorded"}));
  EXPECT_TRUE(Fails(Aoti({"replay", path}), 1, {"no calls"}));
}

// The steps of docs/debugging.md.
TEST_F(ReplayTest, FindsTheExamplesStrideBug) {
  constexpr const char* kBuggy = "examples/debugging/libbuggy.so";
  constexpr const char* kMended = "examples/debugging/libmended.so";
  const auto run = [&](const char* plugin, const char* option, const std::string& value) {
    return Aoti({"run", FixturePath("tagger"), "-i",
                 FixturePath("tagger", "default.inputs.safetensors"), "--expect",
                 FixturePath("tagger", "default.outputs.safetensors"), "--ops", plugin, option,
                 value});
  };
  EXPECT_TRUE(Fails(run(kBuggy, "--trace-file", "/dev/stderr"), 1,
                    {"demo::deltas(x=float32[256, 257] cpu strides=[1, 256])", "differ"}));
  EXPECT_TRUE(Prints(run(kMended, "--record", path), {"matches"}));
  EXPECT_TRUE(
      Prints(Aoti({"replay", path, "--ops", kMended}), {"demo::deltas", "1 of 1 calls match"}));
  const ProcessResult replayed = Aoti({"replay", path, "--ops", kBuggy, "--trace", "--json"});
  EXPECT_TRUE(Fails(replayed, 1, {"1 of 1 calls do not match", "strides=[1, 256]"}));
  EXPECT_EQ(StatusesOf(json::parse(replayed.out).at("calls")), Statuses{"differs"});
  EXPECT_TRUE(Fails(Aoti({"replay", path}), 1, {"--ops"}));
}

}  // namespace
}  // namespace aoti::testing
