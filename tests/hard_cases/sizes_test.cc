// Stock packages, at sizes on either side of what their kernels can take.
#include <aoti/model.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"
#include "tests/support/temp_dir.h"
#include "tests/support/torch_versions.h"

namespace aoti::testing {
namespace {

using Shapes = std::initializer_list<std::vector<int64_t>>;

std::string ErrorOn(const Model& model, Shapes shapes, DType dtype = DType::kFloat32) {
  std::vector<Tensor> inputs;
  for (const std::vector<int64_t>& sizes : shapes) {
    const Tensor& input = inputs.emplace_back(Tensor::Empty(dtype, sizes));
    std::fill_n(static_cast<char*>(input.mutable_raw_data()), input.numel() * ElementSize(dtype),
                0);
  }
  return ErrorOf([&] { model.Run(inputs); });
}

class SizesTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "2.6.0") GTEST_SKIP() << "it records no sizes";
  }

  // Each refusal is made twice, as the verdict on a size is remembered, and must do no harm.
  static void ExpectRefuses(const char* fixture, Shapes shapes, const char* reason) {
    const Model model(FixturePath(fixture, "model.pt2", GetParam()));
    for (int i = 0; i < 2; ++i) {
      EXPECT_TRUE(Mentions(ErrorOn(model, shapes), {reason})) << fixture;
      EXPECT_TRUE(RunsAsEager(model, fixture, "default", GetParam())) << fixture;
    }
  }

  static void ExpectRuns(const char* fixture, std::initializer_list<const char*> cases) {
    const Model model(FixturePath(fixture, "model.pt2", GetParam()));
    for (const char* name : cases) {
      EXPECT_TRUE(RunsAsEager(model, fixture, name, GetParam())) << fixture << ", " << name;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Torch, SizesTest, ::testing::ValuesIn(TorchVersions()), VersionName);

TEST_P(SizesTest, ASecondRowMustBeThere) {
  for (const char* fixture : {"sets_second_row", "row_difference"}) {
    ExpectRefuses(fixture, {{1, 4}}, "outside input0");
    ExpectRuns(fixture, {"two"});
  }
}

TEST_P(SizesTest, ASliceOfTwoRowsDoesNotReadBesideOne) {
  ExpectRefuses("two_rows", {{1, 4}, {2, 4}}, "outside input0");
  ExpectRefuses("two_rows", {{2, 4}, {1, 4}}, "outside input1");
  ExpectRuns("two_rows", {"two"});
}

TEST_P(SizesTest, PoolingAndUpsamplingNeedEvenSizes) {
  ExpectRefuses("pooled_and_restored", {{1, 3, 9, 13}}, "cannot run on input0 [1, 3, 9, 13]");
  ExpectRefuses("pooled_and_restored", {{1, 3, 8, 13}}, "cannot run on");
  ExpectRuns("pooled_and_restored", {"larger"});
}

TEST_P(SizesTest, APrefixCannotBeLongerThanItsTensor) {
  ExpectRefuses("prefix_sum", {{3}, {6}}, "outside input0");
  ExpectRuns("prefix_sum", {"equal"});
}

TEST_P(SizesTest, AViewDropsNothing) {
  ExpectRefuses("groups_of_four", {{18}}, "leave out the last elements of input0");
  ExpectRuns("groups_of_four", {"one"});
}

TEST_P(SizesTest, ACacheAndABatchMayBeEmpty) {
  ExpectRuns("appends_to_past", {"empty_past", "empty_batch", "one"});
}

TEST_P(SizesTest, AMaskMayCoverOneAndOne) {
  ExpectRuns("mask_over_both", {"ones", "empty_past"});
  ExpectRefuses("mask_over_both", {{2}, {2}, {3}}, "input");
  ExpectRefuses("mask_over_both", {{2}, {2}, {5}}, "input");
}

TEST_P(SizesTest, ABoundThatOnlyChoseAnOperatorIsLifted) {
  ExpectRuns("outer_product", {"one", "few"});
}

TEST_P(SizesTest, StridesThatAreNotStatedAreDerived) {
  for (const char* fixture : {"view_of_permuted", "view_of_contiguous", "unasserted_permuted",
                              "unasserted_contiguous", "stack_allocated_permuted"}) {
    ExpectRuns(fixture, {"default", "flat"});
  }
}

TEST(NewestSizesTest, SmallStateIsKept) {
  const Model model(FixturePath("tiny_state"));
  for (const char* name : {"default", "second"})
    EXPECT_TRUE(RunsAsEager(model, "tiny_state", name));
}

TEST(NewestSizesTest, AnIndexKeepsToItsRow) {
  const Model model(FixturePath("two_columns"));
  EXPECT_TRUE(Mentions(ErrorOn(model, {{3, 1}}), {"past the end of a row of input0"}));
  ExpectEveryCaseMatches("two_columns", {});
}

TEST(NewestSizesTest, ABoundThatOnlyFollowsFromTracingIsLifted) {
  ExpectEveryCaseMatches("long_mean", {});
  ExpectEveryCaseMatches("mask_of_its_own_length", {});
}

TEST(NewestSizesTest, TheExampleSizesRun) {
  for (const char* fixture : {"groups_of_four", "mask_of_its_own_length", "pooled_and_restored"}) {
    const Model model(FixturePath(fixture));
    std::vector<Tensor> inputs;
    for (size_t i = 0; i < model.signature().num_inputs; ++i) {
      const AotiInputInfo& input = *model.signature().inputs[i];
      std::vector<int64_t> sizes(input.rank);
      std::transform(input.dims, input.dims + input.rank, sizes.begin(),
                     [](const AotiDim& dim) { return dim.example; });
      inputs.push_back(Tensor::Empty(DType::kFloat32, sizes));
    }
    EXPECT_NO_THROW(model.Run(inputs)) << fixture;
  }
}

TEST(NewestSizesTest, ABoundFromABranchStays) {
  EXPECT_TRUE(Mentions(ErrorOn(Model(FixturePath("branches_on_size")), {{24, 1}}), {"25.."}));
}

TEST(NewestSizesTest, ASizeIsNotDividedByAZeroFromATensor) {
  const Model model(FixturePath("size_over_count"));
  const Case call = LoadCase("size_over_count");
  *call.inputs[1].mutable_data<int64_t>() = 0;
  EXPECT_TRUE(Mentions(ErrorOf([&] { model.Run(call.inputs); }), {"division by zero"}));
  EXPECT_TRUE(RunsAsEager(model, "size_over_count"));
}

TEST(OldestPackageTest, AWrongInputIsAnError) {
  const Model model(FixturePath("row_sums", "model.pt2", "2.6.0"));
  EXPECT_TRUE(Mentions(ErrorOn(model, {{2, 20}}), {"outside input0"}));
  EXPECT_TRUE(Mentions(ErrorOn(model, {{4, 20}}), {"last elements of input0"}));
  EXPECT_TRUE(Mentions(ErrorOn(model, {{20, 3}}), {"another shape or layout of input0"}));
  EXPECT_TRUE(Mentions(ErrorOn(model, {{3, 20}}, DType::kUInt8), {"expected float32"}));
  EXPECT_TRUE(RunsAsEager(model, "row_sums", "default", "2.6.0"));
}

TEST(OldestPackageTest, AnOperatorChecksTheInputThatItTakes) {
  const Model model(FixturePath("mlp", "model.pt2", "2.6.0"));
  for (const std::vector<int64_t>& sizes : Shapes{{4, 9}, {4, 11}, {40}, {}, {4, 10, 1}}) {
    EXPECT_NE(ErrorOn(model, {sizes}), "");
  }
  EXPECT_NE(ErrorOn(model, {{4, 10}}, DType::kFloat64), "");
  EXPECT_TRUE(RunsAsEager(model, "mlp", "default", "2.6.0"));
}

TEST(OldestPackageTest, ALibraryThatCannotBeCheckedNeedsConsent) {
  const TempDir folder;
  const std::string library = ExtractLibrary(FixturePath("mlp", "model.pt2", "2.6.0"), folder);
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { Model{library}; }), {"cannot be checked", "--no-input-checks"}));
  EXPECT_TRUE(RunsAsEager(Model(library, {.fallback_checks = false}), "mlp", "default", "2.6.0"));
}

}  // namespace
}  // namespace aoti::testing
