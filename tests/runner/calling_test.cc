// What a run does with its inputs and outputs.

#include <aoti/model.h>
#include <aoti/weights.h>
#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

using Matrix = std::array<float, 16>;

Matrix Counting() {
  Matrix values{};
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

std::string RunError(const Model& model, const std::vector<Tensor>& inputs) {
  return ErrorOf([&] { model.Run(inputs); });
}

std::string RunError(const Model& model, DType dtype, Span<int64_t> sizes) {
  return ErrorOf([&] { model.Run({Tensor::Empty(dtype, sizes)}); });
}

TEST(SignatureTest, DescribesNamesBoundsSymbolsAndStrides) {
  const Model model(FixturePath("signature"));
  const AotiSignature& signature = model.signature();
  ASSERT_EQ(signature.num_inputs, 8);
  EXPECT_STREQ(signature.inputs[0]->name, "input0");
  EXPECT_STREQ(signature.inputs[6]->name, "extras.offset");
  EXPECT_EQ(signature.inputs[6]->dtype, AOTI_DTYPE_INT64);
  EXPECT_STREQ(signature.outputs[1]->name, "pooled");

  const AotiDim& batch = signature.inputs[1]->dims[0];
  const AotiDim& derived = signature.inputs[2]->dims[0];
  EXPECT_EQ(batch.min, 0);
  EXPECT_EQ(batch.max, 64);
  EXPECT_STREQ(batch.expression, "s0");
  EXPECT_STREQ(derived.expression, "2*s0 + 1");
  EXPECT_EQ(derived.example, 2 * batch.example + 1);
  EXPECT_EQ(signature.inputs[3]->dims[0].stride, 1);
}

TEST(SignatureTest, RefusesWrongShapesAndDTypes) {
  const Model model(FixturePath("add_one"));
  EXPECT_TRUE(Mentions(RunError(model, DType::kFloat32, {2, 8}),
                       {"input 0", "float32[4, 4]", "float32[2, 8]"}));
  EXPECT_TRUE(Mentions(RunError(model, DType::kFloat32, {16}), {"float32[16]"}));
  EXPECT_TRUE(Mentions(RunError(model, DType::kFloat32, {0, 4}), {"float32[0, 4]"}));
  EXPECT_TRUE(Mentions(RunError(model, DType::kInt32, {4, 4}), {"float32[4, 4]", "int32[4, 4]"}));
  EXPECT_TRUE(Mentions(RunError(model, {}), {"expected 1 input", "got 0"}));
  EXPECT_TRUE(
      Mentions(RunError(Model(FixturePath("mlp")), DType::kFloat32, {65, 10}), {"0..64", "65"}));
}

TEST(SignatureTest, NamesBothInputsThatDisagreeOnASharedDimension) {
  Case call = LoadCase("signature", "max");
  call.inputs[1] = Tensor::Empty(DType::kFloat32, {2, 4});
  EXPECT_TRUE(
      Mentions(RunError(Model(FixturePath("signature")), call.inputs), {"input 0", "input 1"}));
}

TEST(NamesTest, SurviveBesideAConstantKeyword) {
  const Model model(FixturePath("constant_keyword_last"));
  ASSERT_EQ(model.signature().num_inputs, 2);
  EXPECT_STREQ(model.signature().inputs[0]->name, "input_ids");
  EXPECT_STREQ(model.signature().inputs[1]->name, "mask");
}

TEST(NamesTest, SelectTheInputsInAnyOrder) {
  for (const char* name : {"constant_keyword_last", "constant_keywords_first"}) {
    const Case call = LoadCase(name);
    const Model model(FixturePath(name));
    EXPECT_TRUE(MatchesEager(
        model.RunNamed({{"mask", call.inputs[1]}, {"input_ids", call.inputs[0]}}), call.outputs))
        << name;
  }
}

TEST(NamesTest, AWrongOneIsAnError) {
  const Case call = LoadCase("constant_keyword_last");
  const Model model(FixturePath("constant_keyword_last"));
  EXPECT_TRUE(Mentions(
      ErrorOf([&] { model.RunNamed({{"input_ids", call.inputs[0]}, {"masks", call.inputs[1]}}); }),
      {"takes (input_ids, mask)", "mask is missing", "masks is unknown"}));
}

TEST(BareLibraryTest, FallsBackOnTheModelsOwnChecksInSilence) {
  const TempDir folder;
  const std::string library = ExtractLibrary(FixturePath("mlp"), folder);
  const Model model(library);
  EXPECT_TRUE(Mentions(model.signature().incomplete_reason, {"own checks"}));
  ::testing::internal::CaptureStderr();
  EXPECT_TRUE(Mentions(RunError(model, DType::kFloat32, {8, 11}), {"own checks", "11"}));
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");

  const Case one = LoadCase("mlp", "one");
  EXPECT_TRUE(Mentions(RunError(model, one.inputs), {"too small"}));
  EXPECT_TRUE(
      MatchesEager(Model(library, {.fallback_checks = false}).Run(one.inputs), one.outputs));
}

// With and without a signature.
class LayoutTest : public ::testing::TestWithParam<bool> {
 protected:
  Model Load(std::string_view name) const {
    return Model(GetParam() ? ExtractLibrary(FixturePath(name), folder_) : FixturePath(name));
  }

 private:
  TempDir folder_;
};

TEST_P(LayoutTest, TakesAnyStrides) {
  const Model model = Load("add_one");
  const Matrix values = Counting();
  const auto expect_plus_one = [&](const Tensor& x) {
    const std::vector<Tensor> y = model.Run({x});
    for (int64_t i = 0; i < 16; ++i) {
      EXPECT_EQ(y[0].at<float>({i / 4, i % 4}), x.at<float>({i / 4, i % 4}) + 1);
    }
  };
  expect_plus_one(Tensor::Borrow(values.data(), {4, 4}, {1, 4}));
  expect_plus_one(Tensor::Borrow(values.data(), {4, 4}, {0, 2}));
  expect_plus_one(Tensor::Borrow(&values[15], {4, 4}, {-4, -1}));
}

TEST_P(LayoutTest, TakesMisalignedMemory) {
  std::array<std::byte, sizeof(Matrix) + 1> bytes{};
  std::memcpy(&bytes[1], Counting().data(), sizeof(Matrix));
  const auto y = Load("add_one").Run({Tensor::Borrow(DType::kFloat32, &bytes[1], {4, 4})});
  EXPECT_EQ(y[0].at<float>({3, 3}), 16);
}

TEST_P(LayoutTest, WritesReachTheCallerEvenThroughACopy) {
  const Model model = Load("mutates_input");
  const Matrix step = Counting();
  Matrix direct{};
  Matrix transposed{};
  model.Run({Tensor::Borrow(direct.data(), {4, 4}), Tensor::Borrow(step.data(), {4, 4})});
  model.Run(
      {Tensor::Borrow(transposed.data(), {4, 4}, {1, 4}), Tensor::Borrow(step.data(), {4, 4})});
  EXPECT_EQ(direct, step);
  for (size_t i = 0; i < 16; ++i) EXPECT_EQ(transposed[i], step[i % 4 * 4 + i / 4]);
}

TEST_P(LayoutTest, RefusesToWriteToAReadOnlyInput) {
  Matrix values = Counting();
  const Matrix step = Counting();
  const Tensor x = Tensor::Borrow(std::as_const(values).data(), {4, 4});
  const Model model = Load("mutates_input");
  EXPECT_TRUE(Mentions(ErrorOf([&] { model.Run({x, Tensor::Borrow(step.data(), {4, 4})}); }),
                       {"input 0", "read-only"}));
  EXPECT_EQ(values, Counting());
}

TEST_P(LayoutTest, RefusesToWriteToAnInputThatOverlapsAnother) {
  Matrix values = Counting();
  const Tensor x = Tensor::Borrow(values.data(), {4, 4});
  const Tensor transposed = Tensor::Borrow(values.data(), {4, 4}, {1, 4});
  const Tensor one_row = Tensor::Borrow(&values[12], {4, 4}, {0, 1});
  const Model model = Load("mutates_input");
  for (const Tensor* other : {&x, &transposed, &one_row}) {
    EXPECT_TRUE(Mentions(ErrorOf([&] { model.Run({x, *other}); }),
                         {"input 0", "shares memory with input 1"}));
    EXPECT_EQ(values, Counting());
  }
}

TEST_P(LayoutTest, WritesToAnInputThatOnlyInterleavesWithAnother) {
  std::vector<float> both(32, 1);
  const Tensor even = Tensor::Borrow(both.data(), {4, 4}, {8, 2});
  const Tensor odd = Tensor::Borrow(&both[1], {4, 4}, {8, 2});
  Load("mutates_input").Run({even, odd});
  for (size_t i = 0; i < both.size(); ++i) EXPECT_EQ(both[i], i % 2 == 0 ? 2 : 1) << i;
}

TEST_P(LayoutTest, RefusesToWriteToRepeatedElements) {
  Matrix written{};
  const Matrix step = Counting();
  EXPECT_TRUE(Mentions(ErrorOf([&] {
                         Load("mutates_input")
                             .Run({Tensor::Borrow(written.data(), {4, 4}, {0, 1}),
                                   Tensor::Borrow(step.data(), {4, 4})});
                       }),
                       {"input 0", "share one address"}));
  EXPECT_EQ(written, Matrix{});
}

INSTANTIATE_TEST_SUITE_P(Forms, LayoutTest, ::testing::Bool(),
                         [](const auto& bare) { return bare.param ? "Library" : "Package"; });

TEST(OutputTest, AliasedOutputsOutliveTheModelAndTheInputs) {
  Case call = LoadCase("aliased_outputs");
  const std::vector<Tensor> outputs = Model(FixturePath("aliased_outputs")).Run(call.inputs);
  std::memset(call.inputs[0].mutable_raw_data(), 0, sizeof(Matrix));
  EXPECT_TRUE(MatchesEager(outputs, call.outputs));
}

TEST(OutputTest, NewValuesOfMutatedParametersComeFirst) {
  const Case call = LoadCase("mutates_parameter");
  std::vector<Tensor> outputs = Model(FixturePath("mutates_parameter")).Run(call.inputs);
  ASSERT_EQ(outputs.size(), 4);
  outputs.erase(outputs.begin(), outputs.begin() + 2);
  EXPECT_TRUE(MatchesEager(outputs, call.outputs));
}

TEST(OutputTest, AChangeOfParametersIsNeverLostInSilence) {
  const Case call = LoadCase("mutates_parameter");
  const Model model(FixturePath("mutates_parameter"));
  EXPECT_THROW(model.Run(std::vector<Tensor>()), Error);
  const std::vector<Tensor> first = model.Run(call.inputs);
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { model.Run(call.inputs); }), {"2 of its parameters", "buffers"}));
  UpdateWeights(model, {{"weight", first[0]}, {"bias", first[1]}});
  // The model doubles its bias.
  EXPECT_EQ(model.Run(call.inputs)[1].at<float>({5}), 2 * first[1].at<float>({5}));
}

TEST(OutputTest, NoneIsEmptyAndAnIntIsATensor) {
  const std::array<float, 2> x = {1, 2};
  const auto outputs = Model(FixturePath("none_output")).Run({Tensor::Borrow(x.data(), {2})});
  ASSERT_EQ(outputs.size(), 3);
  EXPECT_EQ(outputs[0].at<float>({1}), 3);
  EXPECT_FALSE(outputs[1]);
  EXPECT_EQ(*outputs[2].data<int64_t>(), 7);
}

TEST(RandomTest, ASeedGivesPyTorchsDraws) {
  for (const char* name : {"random_fallbacks", "random_fused"}) {
    const Case call = LoadCase(name);
    const Model model(FixturePath(name), {.seed = 7});
    EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs)) << name;
    EXPECT_FALSE(MatchesEager(model.Run(call.inputs), call.outputs)) << name;
    EXPECT_TRUE(MatchesEager(model.Run(call.inputs, {.seed = 7}), call.outputs)) << name;
    EXPECT_FALSE(MatchesEager(Model(FixturePath(name)).Run(call.inputs), call.outputs)) << name;
  }
}

TEST(FaultTest, AnIndexOutOfRangeOnAnyThreadIsAnError) {
  const Model model(FixturePath("embedding"));
  const Case call = LoadCase("embedding");
  for (const int64_t position : {0, 4095}) {
    int64_t& index = call.inputs[0].mutable_data<int64_t>()[position];
    const int64_t valid = std::exchange(index, 10);
    EXPECT_TRUE(Mentions(RunError(model, call.inputs), {"index out of bounds"}));
    index = valid;
    EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
  }
}

}  // namespace
}  // namespace aoti::testing
