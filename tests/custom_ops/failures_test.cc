// Ops that are missing, do not fit, fail, or return the wrong thing.
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/custom_ops/matrix_ops.h"
#include "tests/custom_ops/support.h"
#include "tests/support/errors.h"
#include "tests/support/torch_versions.h"

namespace aoti::testing {
namespace {

// The error of a run. The load must succeed.
std::string RunError(std::string_view fixture, const Ops& ops) {
  const Model model = Load(fixture, ops);
  const Case call = LoadCase(fixture);
  return ErrorOf([&] { model.Run(call.inputs); });
}

// The error of a run whose matrix::scale is written against the C ABI.
std::string RunError(AotiOpFunction scale) {
  Ops ops;
  ops.Define(
      {sizeof(AotiOpDefinition), "matrix::scale", "(Tensor, float) -> Tensor", nullptr, scale});
  return RunError("op_scale", ops);
}

TEST(ResolvingTest, OneErrorListsEveryMissingAndMismatchedOpWithASignatureThatFits) {
  Ops ops = MatrixOps({"matrix::enums", "matrix::lists", "matrix::values", "matrix::scalars"});
  ops.Def("matrix::values", [](TensorView) { return Tensor(); });
  ops.Def("matrix::scalars", [](TensorView, List<Scalar>, std::string_view) { return Tensor(); });
  const std::string error = ErrorOf([&] { Load("op_arguments", ops); });
  EXPECT_TRUE(Mentions(error, {"matrix::enums", "aoti::DType a", "aoti::Layout b",
                               "aoti::MemoryFormat c", "aoti::Device d"}));
  EXPECT_TRUE(Mentions(error, {"matrix::lists", "aoti::Span<int64_t> a", "aoti::Span<double> c"}));
  EXPECT_TRUE(Mentions(error, {"matrix::values", "double c", "std::string_view e", "Scalar f"}));
  EXPECT_TRUE(Mentions(error, {"matrix::scalars", "int64_t b"}));
  EXPECT_FALSE(Mentions(error, {"matrix::tensors"}));
  EXPECT_EQ(error.find("matrix::enums"), error.rfind("matrix::enums")) << error;
}

TEST(ResolvingTest, AModelThatIsGivenNoOpsNamesThoseItNeeds) {
  EXPECT_TRUE(
      Mentions(ErrorOf([] { const Model model(FixturePath("op_results")); }),
               {"matrix::pair", "matrix::negate.out_of_place", "std::vector<aoti::Tensor>"}));
}

TEST(ResolvingTest, ResultTypesAreCheckedAtLoad) {
  const auto load_error = [](auto scale) {
    return ErrorOf([&] { Load("op_scale", ScaleAs(scale)); });
  };
  EXPECT_TRUE(Mentions(load_error([](TensorView, double) {}), {"matrix::scale"}));
  EXPECT_TRUE(
      Mentions(load_error([](TensorView, double) { return int64_t{1}; }), {"matrix::scale"}));
  EXPECT_TRUE(Mentions(load_error([](TensorView, double) { return std::pair<Tensor, Tensor>(); }),
                       {"matrix::scale"}));
}

TEST(ResolvingTest, AnOmittedArgumentNeedsADefault) {
  Ops ops = MatrixOps({"matrix::defaults"});
  ops.Def("matrix::defaults",
          [](TensorView, int64_t, double, int64_t, double, std::string_view, bool, Span<int64_t>,
             std::optional<DType>, int64_t) { return Tensor(); });
  EXPECT_TRUE(Mentions(ErrorOf([&] { Load("op_arguments", ops, "2.6.0"); }), {"matrix::defaults"}));
}

// Older models ignore the status of a call.
class FailingOpTest : public ::testing::TestWithParam<std::string> {
 protected:
  // Returns the error of a run whose first call does `fail`, and checks that the run went no
  // further and that the next one is right.
  static std::string ErrorAfter(const std::function<void(Context&)>& fail) {
    int calls = 0;
    const Ops ops = ScaleAs([&](Context& context, TensorView x, double factor) {
      if (calls++ == 0) fail(context);
      return Scale(context, x, factor);
    });
    const Model model = Load("op_scale", ops, GetParam());
    const Case call = LoadCase("op_scale", "default", GetParam());
    std::string error = ErrorOf([&] { model.Run(call.inputs); });
    EXPECT_EQ(calls, 1);
    EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
    return error;
  }
};

INSTANTIATE_TEST_SUITE_P(Torch, FailingOpTest, ::testing::ValuesIn(TorchVersions()), VersionName);

TEST_P(FailingOpTest, AnExceptionsMessageReachesTheCaller) {
  EXPECT_TRUE(Mentions(ErrorAfter([](Context&) { throw std::domain_error("the moon is full"); }),
                       {"the moon is full", "matrix::scale", "buf0"}));
}

TEST_P(FailingOpTest, AnythingCanBeThrown) {
  struct Foreign {};
  EXPECT_TRUE(Mentions(ErrorAfter([](Context&) { throw Foreign(); }),
                       {"not a std::exception", "matrix::scale", "buf0"}));
}

TEST_P(FailingOpTest, AnExceptionLeavesAParallelLoop) {
  const auto body = [](int64_t, int64_t last) {
    if (last == 64) throw std::range_error("the last range");
  };
  EXPECT_TRUE(Mentions(ErrorAfter([&](Context& context) { context.ParallelFor(0, 64, 1, body); }),
                       {"the last range", "matrix::scale"}));
}

TEST_P(FailingOpTest, ARefusedAllocationIsExplained) {
  EXPECT_TRUE(Mentions(ErrorAfter([](Context& context) { context.Empty(DType::kFloat32, {-7}); }),
                       {"-7", "matrix::scale"}));
}

TEST(WrongResultTest, AFailureWithoutAMessageIsStillOne) {
  EXPECT_TRUE(Mentions(RunError([](void*, AotiOpContext*, const AotiValue*, size_t) { return 1; }),
                       {"matrix::scale", "without giving a reason"}));
}

TEST(WrongResultTest, Unset) {
  EXPECT_TRUE(Mentions(RunError([](void*, AotiOpContext*, const AotiValue*, size_t) { return 0; }),
                       {"matrix::scale", "did not set result 0"}));
}

TEST(WrongResultTest, BeyondTheLast) {
  const auto op = [](void*, AotiOpContext* context, const AotiValue* arguments, size_t) {
    return context->host->set_result(context, 1, &arguments[1]);
  };
  EXPECT_TRUE(Mentions(RunError(op), {"matrix::scale", "result 1"}));
}

TEST(WrongResultTest, AnArgument) {
  const auto op = [](void*, AotiOpContext* context, const AotiValue* arguments, size_t) {
    return context->host->set_result(context, 0, &arguments[0]);
  };
  EXPECT_TRUE(Mentions(RunError(op), {"matrix::scale", "one of its arguments"}));
}

TEST(WrongResultTest, None) {
  EXPECT_TRUE(Mentions(RunError("op_scale", ScaleAs([](TensorView, double) { return Tensor(); })),
                       {"matrix::scale", "None"}));
}

TEST(WrongResultTest, AnOptionalThatTheModelNeeds) {
  Ops ops = MatrixOps({"matrix::maybe"});
  ops.Def("matrix::maybe", [](Context& context, TensorView x, bool) {
    return std::tuple(Scale(context, x, 2), std::optional<Tensor>(), Scale(context, x, 4));
  });
  EXPECT_TRUE(Mentions(RunError("op_results", ops), {"matrix::maybe", "None"}));
}

TEST(WrongResultTest, AListOfAnotherLength) {
  for (const size_t length : {0, 17}) {
    Ops ops = MatrixOps({"matrix::multiples"});
    ops.Def("matrix::multiples", [&](Context& context, TensorView x, int64_t) {
      std::vector<Tensor> list(length);
      for (Tensor& item : list) item = Scale(context, x, 2);
      return list;
    });
    EXPECT_TRUE(
        Mentions(RunError("op_results", ops), {"matrix::multiples", " " + std::to_string(length)}));
  }
}

TEST(WrongResultTest, AnotherIntThanWasCompiledIn) {
  Ops ops = MatrixOps({"matrix::with_rank"});
  ops.Def("matrix::with_rank", [](Context& context, TensorView x) {
    return std::tuple(Scale(context, x, 2), int64_t{977});
  });
  EXPECT_TRUE(Mentions(RunError("op_results", ops), {"matrix::with_rank", "977"}));
}

TEST(WrongResultTest, AnotherShapeOrDTypeThanTheFakes) {
  const auto returning = [](DType dtype, const std::vector<int64_t>& sizes) {
    return RunError("op_scale", ScaleAs([&](Context& context, TensorView, double) {
                      return context.Empty(dtype, sizes);
                    }));
  };
  EXPECT_TRUE(
      Mentions(returning(DType::kFloat32, {4, 2}), {"matrix", "scale", "[4, 2]", "[4, 4]"}));
  EXPECT_TRUE(Mentions(returning(DType::kFloat32, {16}), {"matrix", "scale", "[16]", "[4, 4]"}));
  EXPECT_TRUE(
      Mentions(returning(DType::kFloat64, {4, 4}), {"matrix", "scale", "float64", "float32"}));
}

}  // namespace
}  // namespace aoti::testing
