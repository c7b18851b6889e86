#include <gtest/gtest.h>

#include <array>

#include "formats/tensors/file.h"
#include "formats/tensors/tensor_file.h"
#include "tests/cli/aoti.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

std::string Inputs(std::string_view name) {
  return FixturePath(name, "default.inputs.safetensors");
}

class RunTest : public ::testing::Test {
 protected:
  std::string Npy(std::string_view name, const TensorView& tensor) const {
    io::WriteTensorFile(dir_.Path(name), std::array{io::NamedView{"", tensor}});
    return dir_.Path(name);
  }

  TempDir dir_;
};

TEST_F(RunTest, WritesEagersAnswerInEveryFormat) {
  const Case call = LoadCase("mlp");
  const std::string x = Npy("x.npy", call.inputs[0]);
  for (const char* name : {"y.safetensors", "y.npz"}) {
    const ProcessResult result = Aoti({"run", "-i", x, FixturePath("mlp"), "-o", dir_.Path(name)});
    ASSERT_TRUE(Prints(result, {"output0: float32[8, 1]", "min", "max", "mean"}));
    EXPECT_EQ(result.err, "");
    EXPECT_TRUE(MatchesEager(ReadNumberedTensors(dir_.Path(name), "output"), call.outputs));
  }
  ASSERT_TRUE(Prints(
      Aoti({"run", FixturePath("mlp"), "-i", x, "--threads", "1", "-o", dir_.Path("y.npy")})));
  std::vector<Tensor> written;
  written.push_back(std::move(io::ReadTensorFile(dir_.Path("y.npy")).at(0).tensor));
  EXPECT_TRUE(MatchesEager(written, call.outputs));
}

TEST_F(RunTest, MixesNamedAndPositionalInputs) {
  const Case call = LoadCase("signature");
  std::vector<std::string> arguments = {"run", FixturePath("signature"), "--expect",
                                        FixturePath("signature", "default.outputs.safetensors")};
  const std::array<std::string, 8> prefixes = {
      "", "", "input2=", "", "scale=", "extras.bias=", "", ""};
  for (const size_t i : {5, 4, 0, 1, 3, 6, 7, 2}) {
    const std::string file = Npy("x=" + std::to_string(i) + ".npy", call.inputs.at(i));
    arguments.insert(arguments.end(), {"-i", prefixes.at(i) + file});
  }
  EXPECT_TRUE(Prints(Aoti(arguments), {"output0 (sum) matches", "output2 (shifted) matches"}));
}

TEST_F(RunTest, TakesKeywordNamesBesideConstantKeywords) {
  for (const char* name : {"constant_keyword_last", "constant_keywords_first"}) {
    const Case call = LoadCase(name);
    EXPECT_TRUE(Prints(Aoti({"run", FixturePath(name), "-i", "mask=" + Npy("m.npy", call.inputs[1]),
                             "-i", "input_ids=" + Npy("i.npy", call.inputs[0]), "--expect",
                             FixturePath(name, "default.outputs.safetensors")}),
                       {"matches"}));
  }
}

TEST_F(RunTest, LeavesNoneOutOfFiles) {
  const std::string model = FixturePath("none_output");
  const std::string path = dir_.Path("y.npz");
  EXPECT_TRUE(Prints(Aoti({"run", model, "--random", "-o", path}), {"output1: None"}));
  EXPECT_TRUE(Prints(Aoti({"run", model, "--random", "--expect", path}), {"output2 matches"}));
}

TEST_F(RunTest, SeedsTheModel) {
  const std::string expected = FixturePath("random_fallbacks", "default.outputs.safetensors");
  const auto run = [&](const std::string& seed) {
    return Aoti({"run", FixturePath("random_fallbacks"), "-i", Inputs("random_fallbacks"),
                 "--expect", expected, "--seed", seed});
  };
  EXPECT_TRUE(Prints(run("7"), {"output4 matches"}));
  EXPECT_TRUE(Fails(run("8"), 1, {"differ"}));
}

TEST_F(RunTest, CarriesEveryDType) {
  const std::string model = FixturePath("dtypes");
  const std::string path = dir_.Path("y.safetensors");
  ASSERT_TRUE(Prints(Aoti({"run", model, "-i", Inputs("dtypes"), "-o", path}), {"bfloat16[3, 2]"}));
  EXPECT_TRUE(MatchesEager(ReadNumberedTensors(path, "output"), LoadCase("dtypes").outputs));
  EXPECT_TRUE(Fails(Aoti({"run", model, "--random", "-o", dir_.Path("y.npz")}), 1,
                    {"bfloat16", ".safetensors"}));
  EXPECT_EQ(dir_.List(), std::vector<std::string>{"y.safetensors"});
}

TEST_F(RunTest, ExpectRefusesAWrongAnswerUnlessToleranceAdmitsIt) {
  const Case call = LoadCase("add_one");
  call.outputs[0].mutable_at<float>({2, 1}) += 0.01F;
  const auto run_with = [&](const char* option, const char* value) {
    return Aoti({"run", FixturePath("add_one"), "-i", Inputs("add_one"), "--expect",
                 Npy("y.npy", call.outputs[0]), option, value});
  };
  EXPECT_TRUE(Fails(run_with("--atol", "0"), 1, {"output0", "1 of 16", "at [2, 1]"}));
  EXPECT_TRUE(Prints(run_with("--atol", "0.02"), {"matches"}));
  EXPECT_TRUE(Prints(run_with("--rtol", "0.1"), {"matches"}));
}

TEST_F(RunTest, ExpectNeedsEveryOutput) {
  const std::string first = Npy("y.npy", LoadCase("signature").outputs[0]);
  EXPECT_TRUE(Fails(Aoti({"run", FixturePath("signature"), "--random", "--expect", first}), 1,
                    {"(pooled): missing from the file", "(shifted): missing from the file"}));
}

TEST_F(RunTest, RepeatRunsExactlyThatOftenOnOneInstance) {
  const auto run = [](const char* times) {
    return Aoti({"run", FixturePath("stateful"), "-i", Inputs("stateful"), "--repeat", times,
                 "--expect", FixturePath("stateful", "third.outputs.safetensors")});
  };
  EXPECT_TRUE(Fails(run("2"), 1, {"differ"}));
  EXPECT_TRUE(Prints(run("3"), {"matches"}));
  EXPECT_TRUE(Fails(run("4"), 1, {"differ"}));
}

TEST_F(RunTest, PicksAModelByName) {
  const std::string package = FixturePath("two_models");
  EXPECT_TRUE(Prints(Aoti({"run", package, "--model", "decoder", "-i",
                           FixturePath("two_models", "decoder.inputs.safetensors"), "--expect",
                           FixturePath("two_models", "decoder.outputs.safetensors")})));
  EXPECT_TRUE(Fails(Aoti({"run", package, "--random"}), 1, {"encoder", "decoder"}));
}

TEST_F(RunTest, RandomInputsFitTheSignatureAndRepeat) {
  const std::string model = FixturePath("signature");
  const ProcessResult first = Aoti({"run", model, "--random"});
  ASSERT_TRUE(Prints(first));
  EXPECT_EQ(Aoti({"run", model, "--random"}).out, first.out);
  EXPECT_TRUE(Prints(Aoti({"run", model, "--shape", "input2=11x3"}), {"(sum): float32[5, 4]"}));
}

TEST_F(RunTest, RefusesWrongInputsAndKeepsTheOldOutput) {
  const std::string old = dir_.Write("y.npz", "old");
  EXPECT_TRUE(Fails(Aoti({"run", FixturePath("add_one"), "-i", Inputs("mlp"), "-o", old}), 1,
                    {"float32[4, 4]", "float32[8, 10]"}));
  EXPECT_EQ(io::ReadFile(old), "old");
  EXPECT_TRUE(Fails(Aoti({"run", FixturePath("mlp")}), 1, {"missing: input0", "--random"}));
  EXPECT_TRUE(
      Fails(Aoti({"run", FixturePath("mlp"), "-i", FixturePath("mlp")}), 1, {"compiled model"}));
}

TEST_F(RunTest, RefusesAnUnwritableOutput) {
  const std::string model = FixturePath("signature");
  EXPECT_TRUE(
      Fails(Aoti({"run", model, "--random", "-o", dir_.Path("y.npy")}), 1, {"one tensor, not 3"}));
  EXPECT_TRUE(
      Fails(Aoti({"run", model, "--random", "-o", dir_.Path("no/y.npz")}), 1, {"no folder"}));
}

TEST_F(RunTest, ListsEveryMissingOperator) {
  EXPECT_TRUE(Fails(Aoti({"run", FixturePath("unsupported_ops"), "--random"}), 1,
                    {"_fused_moving_avg_obs_fq_helper", "--libtorch"}));
}

TEST_F(RunTest, ABareLibraryGetsANoteAndItsOwnChecks) {
  const std::string library = ExtractLibrary(FixturePath("mlp"), dir_);
  const ProcessResult result = Aoti({"run", library, "-i", Inputs("mlp"), "--expect",
                                     FixturePath("mlp", "default.outputs.safetensors")});
  EXPECT_TRUE(Prints(result, {"matches"}));
  EXPECT_EQ(result.err.rfind("aoti: note: "), 0U) << result;
  EXPECT_TRUE(Fails(Aoti({"run", library, "--random"}), 1, {"no signature"}));
  EXPECT_TRUE(Fails(Aoti({"run", library, "-i", Inputs("add_one")}), 1));
  EXPECT_TRUE(Prints(
      Aoti({"run", library, "--no-input-checks", "-i", FixturePath("mlp", "one.inputs.safetensors"),
            "--expect", FixturePath("mlp", "one.outputs.safetensors")})));
}

}  // namespace
}  // namespace aoti::testing
