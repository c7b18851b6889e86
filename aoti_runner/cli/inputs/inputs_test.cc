#include "aoti_runner/cli/inputs/inputs.h"

#include <gtest/gtest.h>

#include <array>
#include <utility>

#include "formats/tensors/dense.h"
#include "formats/tensors/elements.h"
#include "formats/tensors/tensor_file.h"
#include "tests/support/errors.h"
#include "tests/support/temp_dir.h"

namespace aoti::cli {
namespace {

using testing::ErrorOf;
using testing::Mentions;
using Sizes = std::vector<int64_t>;

// A model that takes input0[s0], input1[2*s0 + 1] and mask[3*s0 - 2].
class InputsTest : public ::testing::Test {
 protected:
  // A file of tensors that their lengths tell apart.
  std::string File(std::string_view name,
                   const std::vector<std::pair<std::string, int64_t>>& lengths) {
    std::vector<io::NamedView> views;
    std::vector<Tensor> tensors;
    for (const auto& [key, length] : lengths) {
      tensors.push_back(Tensor::Borrow(zeros_.data(), {length}));
      views.push_back({key, tensors.back()});
    }
    io::WriteTensorFile(dir_.Path(name), views);
    return dir_.Path(name);
  }
  std::string Npy(std::string_view name, int64_t length) { return File(name, {{"", length}}); }

  std::vector<Tensor> Gather(const InputOptions& options) const {
    const std::array pointers = {&inputs_[0], &inputs_[1], &inputs_[2]};
    return GatherInputs({.num_inputs = pointers.size(), .inputs = pointers.data()}, options);
  }
  Sizes Lengths(const InputOptions& options) const {
    Sizes lengths;
    for (const Tensor& tensor : Gather(options)) lengths.push_back(tensor.numel());
    return lengths;
  }
  std::string Failure(const InputOptions& options) const {
    return ErrorOf([&] { Gather(options); });
  }

  testing::TempDir dir_;
  std::array<float, 16> zeros_{};
  std::array<AotiDim, 3> dims_ = {
      {{1, 64, 8, "s0"}, {3, 129, 17, "2*s0 + 1"}, {1, 190, 22, "3*s0 - 2"}}};
  std::array<AotiInputInfo, 3> inputs_ = {{{0, "input0", AOTI_DTYPE_FLOAT32, 1, &dims_[0]},
                                           {0, "input1", AOTI_DTYPE_FLOAT32, 1, &dims_[1]},
                                           {0, "mask", AOTI_DTYPE_INT64, 1, &dims_[2]}}};
};

TEST_F(InputsTest, UnnamedFilesFillWhatNamesLeave) {
  const std::string a = Npy("a.npy", 1);
  const std::string b = Npy("b=c.npy", 2);
  EXPECT_EQ(Lengths({{a, b, a}}), (Sizes{1, 2, 1}));
  EXPECT_EQ(Lengths({{a, a, "input0=" + b}}), (Sizes{2, 1, 1}));
  EXPECT_EQ(Lengths({{"mask=" + b, a, a}}), (Sizes{1, 1, 2}));
}

TEST_F(InputsTest, TakesKeyedFiles) {
  const std::string all = File("all.npz", {{"mask", 3}, {"arr_1", 2}, {"input0", 1}});
  EXPECT_EQ(Lengths({{all}}), (Sizes{1, 2, 3}));
  const std::string one = File("one.safetensors", {{"anything", 5}});
  EXPECT_EQ(Lengths({{"input0=" + one, "input1=" + all, "input2=" + all}}), (Sizes{5, 2, 3}));
}

TEST_F(InputsTest, ANameOutranksAPosition) {
  inputs_[0].name = "input1";
  inputs_[1].name = "input0";
  EXPECT_EQ(Lengths({{File("t.npz", {{"input0", 1}, {"input1", 2}, {"mask", 3}})}}),
            (Sizes{2, 1, 3}));
}

TEST_F(InputsTest, ListsEveryProblemInOneError) {
  const std::string a = Npy("a.npy", 1);
  EXPECT_TRUE(
      Mentions(Failure({{"mask=" + a, "input2=" + a, "masc=" + a, dir_.Path("x=absent.npy")}}),
               {"mask is given twice", "unknown input masc", "cannot open", "/x=absent.npy",
                "missing: input0, input1", "3 inputs: input0, input1, mask"}));
  EXPECT_TRUE(Mentions(Failure({{a, a, a, a}}), {"too many inputs"}));
  EXPECT_TRUE(Mentions(Failure({}), {"--random"}));
}

TEST_F(InputsTest, RandomSizesAgreeWithEachOther) {
  EXPECT_EQ(Lengths({.random = true}), (Sizes{8, 17, 22}));
  EXPECT_EQ(Lengths({.random = true, .shapes = {{"mask", {13}}}}), (Sizes{5, 11, 13}));
  EXPECT_EQ(Lengths({.files = {"input1=" + Npy("a.npy", 7)}, .random = true}), (Sizes{3, 7, 7}));
}

TEST_F(InputsTest, RandomValuesFollowTheSeed) {
  const std::vector<Tensor> first = Gather({.random = true});
  EXPECT_EQ(io::BytesOf(first[0]), io::BytesOf(Gather({.random = true})[0]));
  EXPECT_NE(io::BytesOf(first[0]), io::BytesOf(Gather({.random = true, .seed = 1})[0]));
  EXPECT_NE(first[0].at<float>({0}), first[1].at<float>({0}));
}

TEST_F(InputsTest, RandomValuesOfEveryDTypeAreSmall) {
  for (const DTypeInfo& info : kDTypes) {
    inputs_[0].dtype = static_cast<int32_t>(info.dtype);
    const std::vector<Tensor> inputs = Gather({.random = true});
    ASSERT_EQ(inputs[0].dtype(), info.dtype);
    const io::Elements elements(inputs[0]);
    for (size_t i = 0; i < elements.size(); ++i)
      EXPECT_LE(std::abs(elements.Value(i).real()), 1) << info.name;
  }
}

TEST_F(InputsTest, RefusesAnImpossibleShape) {
  EXPECT_TRUE(
      Mentions(Failure({.random = true, .shapes = {{"input0", {65}}}}), {"at most 64, got 65"}));
  EXPECT_TRUE(
      Mentions(Failure({.random = true, .shapes = {{"input0", {2, 2}}}}), {"1 dimensions"}));
  EXPECT_TRUE(Mentions(Failure({.random = true, .shapes = {{"x", {2}}}}), {"unknown input x"}));
}

TEST_F(InputsTest, CannotMakeUpAnInputWithoutASignature) {
  inputs_[2] = {0, "mask", -1, -1, nullptr};
  EXPECT_TRUE(Mentions(Failure({.random = true}), {"mask", "no signature", "-i"}));
}

}  // namespace
}  // namespace aoti::cli
