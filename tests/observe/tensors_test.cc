// The NaN check and the dump.

#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "formats/tensors/tensor_file.h"
#include "tests/cli/aoti.h"
#include "tests/observe/support.h"

namespace aoti::testing {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::string CheckedRun(const Model& model, const Case& call, const std::string& filter = "") {
  return ErrorOf([&] { RunWith(model, call.inputs, Observer::NanCheck(filter)); });
}

TEST(NanCheckTest, NamesTheFirstOperatorThatReceivesOne) {
  const Model model(FixturePath("mlp"));
  const Case call = LoadCase("mlp");
  EXPECT_EQ(CheckedRun(model, call), "");
  call.inputs[0].mutable_at<float>({2, 7}) = NAN;
  call.inputs[0].mutable_at<float>({3, 0}) = kInfinity;
  EXPECT_TRUE(Mentions(CheckedRun(model, call),
                       {"op 0, addmm, receives a NaN at [2, 7] (2 of 80", "in argument 1"}));
  EXPECT_EQ(CheckedRun(model, call, "conv"), "");
  EXPECT_TRUE(Mentions(CheckedRun(model, call, "-addmm"), {"output 0 holds a NaN at [2, 0]"}));
}

TEST(NanCheckTest, NamesTheOperatorThatProducesOne) {
  const Case call = LoadCase("op_scale");
  call.inputs[0].mutable_at<float>({1, 2}) = -1e38F;
  EXPECT_TRUE(
      Mentions(CheckedRun(Load("op_scale", MatrixOps()), call),
               {"op 1, matrix::scale (node buf", "produces an infinity at [1, 2]", "result 0"}));
}

TEST(NanCheckTest, ChecksAWrittenArgumentAfterwards) {
  const Case call = LoadCase("op_mutation");
  call.inputs[0].mutable_at<float>({0, 1}) = NAN;
  EXPECT_TRUE(Mentions(CheckedRun(Load("op_mutation", MatrixOps()), call),
                       {"matrix::accumulate", "leaves a NaN at [0, 1]", "argument 0"}));
}

TEST(NanCheckTest, BlamesTheModelsKernelsForAnOutputThatNoOperatorMade) {
  const Case call = LoadCase("add_one");
  call.inputs[0].mutable_at<float>({3, 3}) = kInfinity;
  EXPECT_TRUE(Mentions(CheckedRun(Model(FixturePath("add_one")), call),
                       {"output 0 holds an infinity at [3, 3]", "own kernels"}));
}

TEST(NanCheckTest, IgnoresWhatABufferHeldBeforeAnOperatorFilledIt) {
  const Model model(FixturePath("mlp"));
  const Case poisoned = LoadCase("mlp");
  std::fill_n(poisoned.inputs[0].mutable_data<float>(), poisoned.inputs[0].numel(), NAN);
  model.Run(poisoned.inputs);
  EXPECT_EQ(CheckedRun(model, LoadCase("mlp")), "");
}

TEST(NanCheckTest, ReadsNarrowDtypes) {
  const Model model(FixturePath("frozen_layers_bfloat16"));
  const Case call = LoadCase("frozen_layers_bfloat16");
  EXPECT_EQ(CheckedRun(model, call), "");
  for (const Tensor& input : call.inputs)
    *static_cast<uint16_t*>(input.mutable_raw_data()) = 0x7fc0;
  EXPECT_TRUE(Mentions(CheckedRun(model, call), {"receives a NaN", "bfloat16["}));
}

TEST(NanCheckTest, WorksFromTheCommandLineAndTheEnvironment) {
  const TempDir folder;
  const Case call = LoadCase("mlp");
  call.inputs[0].mutable_at<float>({0, 0}) = NAN;
  const std::string input = folder.Path("x.npy");
  io::WriteTensorFile(input, std::vector<io::NamedView>{{"", call.inputs[0]}});
  const std::vector<std::string> run = {"run", FixturePath("mlp"), "-i", input};
  EXPECT_TRUE(Prints(Aoti(run)));
  EXPECT_TRUE(Fails(Aoti(run, {{"AOTI_CHECK_NAN=1"}}), 1, {"addmm", "NaN"}));
  EXPECT_TRUE(
      Fails(Aoti({"run", FixturePath("mlp"), "-i", input, "--check-nan"}), 1, {"addmm", "NaN"}));
}

std::vector<Tensor> Saved(const std::string& path) {
  std::vector<Tensor> tensors;
  tensors.push_back(std::move(io::ReadTensorFile(path).at(0).tensor));
  return tensors;
}

TEST(DumpTest, SavesArgumentsAndResults) {
  const TempDir folder;
  const std::string dump = folder.Path("new/dump");
  ASSERT_TRUE(Prints(Aoti({"run", FixturePath("mlp"), "-i",
                           FixturePath("mlp", "default.inputs.safetensors"), "--dump", dump})));
  const Case call = LoadCase("mlp");
  EXPECT_TRUE(MatchesEager(Saved(dump + "/run1-op0000-addmm-arg1.npy"), call.inputs, 0));
  EXPECT_TRUE(MatchesEager(Saved(dump + "/run1-op0001-addmm-result0.npy"), call.outputs));
}

TEST(DumpTest, SavesListsWrittenArgumentsAndDtypesThatNumPyLacks) {
  const TempDir folder;
  const Observer dump = Observer::Dump(folder.path(), "accumulate_each,linear");
  RunWith(Load("op_mutation", MatrixOps()), LoadCase("op_mutation").inputs, dump);
  ASSERT_EQ(folder.List().size(), 5);
  EXPECT_TRUE(folder.List()[1].ends_with("-matrix__accumulate_each-arg0.1.npy"));
  EXPECT_TRUE(folder.List()[4].ends_with("-matrix__accumulate_each-written0.1.npy"));
  EXPECT_FALSE(
      MatchesEager(Saved(folder.Path(folder.List()[1])), Saved(folder.Path(folder.List()[4]))));

  const TempDir narrow;
  RunWith(Model(FixturePath("sorted_bfloat16")), LoadCase("sorted_bfloat16").inputs,
          Observer::Dump(narrow.path(), "sort"));
  EXPECT_EQ(Saved(narrow.Path(narrow.List().at(0)))[0].dtype(), DType::kBFloat16);
}

TEST(DumpTest, AFolderThatCannotBeMadeIsAnError) {
  const TempDir folder;
  const std::string file = folder.Write("file", "");
  EXPECT_TRUE(Fails(Aoti({"run", FixturePath("mlp"), "--random", "--dump", file}), 1,
                    {"cannot create", file}));
}

}  // namespace
}  // namespace aoti::testing
