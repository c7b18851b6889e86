#include <csignal>
#include <regex>
#include <string>
#include <thread>
#include <vector>

#include "formats/tensors/file.h"
#include "tests/cli/aoti.h"
#include "tests/observe/support.h"

namespace aoti::testing {
namespace {

class TraceTest : public ::testing::Test {
 protected:
  std::vector<std::string> Traced() const { return Lines(io::ReadFile(path)); }

  const TempDir folder;
  const std::string path = folder.Path("trace.txt");
};

TEST_F(TraceTest, HasALineForEachOperator) {
  RunWith(Model(FixturePath("mlp")), LoadCase("mlp").inputs, Observer::Trace(path));
  const std::vector<std::string> lines = Traced();
  ASSERT_EQ(lines.size(), 4);
  EXPECT_TRUE(Mentions(lines[0], {"begins", FixturePath("mlp")}));
  EXPECT_TRUE(Mentions(lines[1], {" op 0: addmm(float32[16] cpu strides=[1], float32[8, 10] cpu "
                                  "strides=[10, 1], float32[10, 16] cpu strides=[1, 10], 1.0, 1.0) "
                                  "-> float32[8, 16] cpu strides=[16, 1] | kernel "}));
  EXPECT_TRUE(std::regex_search(lines[1], std::regex(R"(\| kernel \S+: .+ \| [\d.]+ [mun]?s)")));
  EXPECT_TRUE(Mentions(lines[3], {"ends", "operators", "kernels"}));
}

TEST_F(TraceTest, PrintsEveryKindOfArgumentOnOneLine) {
  const Observer trace = Observer::Trace(path);
  const Case call = LoadCase("op_arguments");
  RunWith(Load("op_arguments", MatrixOps()), call.inputs, trace);
  EXPECT_EQ(Traced().size(), call.outputs.size() + 2);
  RunWith(Load("op_mutation", MatrixOps()), LoadCase("op_mutation").inputs, trace);
  EXPECT_TRUE(Mentions(
      io::ReadFile(path),
      {"float32[3, 4] cpu strides=[1, 3]", "float32[2, 3] cpu strides=[0, 1]",
       "[None, float32[3] cpu strides=[1], None]", "[1.5, inf, -inf, nan]", "[True, False]",
       R"("é "quoted"\x0a\")", "=4611686018427387905", "=0.1,", "=bfloat16", "=channels_last",
       "=sparse_coo", "=cuda:1", "strides=[3, 1]!", " -> () | "}));
}

TEST_F(TraceTest, IsCompleteUpToAFailingCallEvenWithAFilter) {
  const Model model = LoadScale(FailSecondCall);
  EXPECT_NE(
      ErrorOf([&] { RunWith(model, LoadCase("op_scale").inputs, Observer::Trace(path, "scale")); }),
      "");
  const std::vector<std::string> lines = Traced();
  ASSERT_EQ(lines.size(), 3);
  EXPECT_TRUE(Mentions(lines[0], {"op 0: matrix::scale(x=float32[4, 4]", "factor=2.0) -> "}));
  EXPECT_TRUE(Mentions(lines[1], {"op 1: matrix::scale(", "factor=3.0) FAILED: no threes"}));
  EXPECT_TRUE(Mentions(lines[2], {"FAILED", "matrix::scale"}));
}

TEST_F(TraceTest, EndsWithTheCallThatCrashes) {
  const ProcessResult result = Aoti({"run", FixturePath("op_scale"), "--random", "--trace-file",
                                     path, "--ops", "tests/observe/libcrashing.so"});
  EXPECT_EQ(result.status, 128 + SIGABRT) << result;
  EXPECT_TRUE(Traced().back().ends_with("factor=3.0)")) << Traced().back();
}

TEST_F(TraceTest, NamesStayPlainText) {
  RunWith(Model(FixturePath("add_one"), {.label = kHostileName}), LoadCase("add_one").inputs,
          Observer::Trace(path));
  ASSERT_EQ(Traced().size(), 2);
  EXPECT_TRUE(Traced()[0].ends_with(kHostileNameMadePlain));
}

TEST_F(TraceTest, ConcurrentRunsKeepTheirLinesWhole) {
  const Observer trace = Observer::Trace(path);
  const Model model(FixturePath("mlp"), {.num_threads = 1, .observe = Adding({&trace})});
  const Case call = LoadCase("mlp");
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 50; ++i) model.Run(call.inputs);
    });
  }
  threads.clear();
  const std::vector<std::string> lines = Traced();
  EXPECT_EQ(lines.size(), 4 * 50 * 4);
  for (const std::string& line : lines) {
    EXPECT_EQ(line.rfind("aoti: run "), 0) << line;
    EXPECT_EQ(Mentions(line, {"addmm("}), Mentions(line, {") -> "})) << line;
  }
}

TEST_F(TraceTest, ARunWithinAnOpFollowsThatOpsLine) {
  const Model inner(FixturePath("add_one"));
  const Case call = LoadCase("add_one");
  const Model outer = LoadScale([&](double) { inner.Run(call.inputs); });
  const Scope scope(Observer::Trace(path));
  outer.Run(LoadCase("op_scale").inputs);
  const std::vector<std::string> lines = Traced();
  ASSERT_EQ(lines.size(), 8);
  EXPECT_TRUE(Mentions(lines[1], {"matrix::scale(", ") -> "}));
  EXPECT_TRUE(Mentions(lines[2], {"begins", "add_one"}));
}

TEST_F(TraceTest, AFileThatCannotBeWrittenIsAnError) {
  EXPECT_TRUE(Mentions(ErrorOf([&] { Observer::Trace(folder.Path("absent/trace")); }),
                       {"cannot write", "absent"}));
  const Model model(FixturePath("mlp"));
  EXPECT_TRUE(Mentions(
      ErrorOf([&] { RunWith(model, LoadCase("mlp").inputs, Observer::Trace("/dev/full")); }),
      {"cannot write /dev/full", "No space"}));
}

TEST_F(TraceTest, TheEnvironmentTurnsItOnInAnyHost) {
  const auto host = [](std::vector<std::string> environment) {
    return RunProcess({"examples/run_model_c", FixturePath("mlp")}, {std::move(environment)});
  };
  const ProcessResult plain = host({"AOTI_TRACE=0"});
  EXPECT_EQ(plain.err, "");
  const ProcessResult traced = host({"AOTI_TRACE=1"});
  EXPECT_EQ(traced.out, plain.out);
  EXPECT_TRUE(Mentions(traced.err, {"op 0: addmm(", "op 1: addmm(", "strides=["}));
  EXPECT_EQ(host({"AOTI_TRACE=1", "AOTI_TRACE_FILTER=conv"}).err, "");

  for (int i = 0; i < 2; ++i) EXPECT_EQ(host({"AOTI_TRACE=1", "AOTI_TRACE_FILE=" + path}).err, "");
  EXPECT_EQ(Traced().size(), 2 * Lines(traced.err).size());
  const ProcessResult refused =
      host({"AOTI_TRACE=1", "AOTI_TRACE_FILE=" + folder.Path("absent/trace")});
  EXPECT_NE(refused.status, 0);
  EXPECT_TRUE(Mentions(refused.err, {"AOTI_TRACE_FILE", "cannot write"}));
}

TEST_F(TraceTest, TheOptionGoesToStandardErrorOnce) {
  const ProcessResult result =
      Aoti({"run", FixturePath("mlp"), "--random", "--trace"}, {{"AOTI_TRACE=1"}});
  EXPECT_TRUE(Prints(result, {"output0"}));
  EXPECT_EQ(Lines(result.err).size(), 4) << result;
  EXPECT_FALSE(Mentions(result.out, {"addmm"}));
}

TEST(PrintStridesExampleTest, PrintsEachArgumentsStrides) {
  EXPECT_TRUE(Prints(RunProcess({"examples/print_strides", FixturePath("mlp")}),
                     {"addmm: 1\naddmm: 10 1\naddmm: 1 10\n"}));
}

}  // namespace
}  // namespace aoti::testing
