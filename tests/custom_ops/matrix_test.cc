// Every argument and return type, on models from each version of PyTorch.
#include <algorithm>
#include <cstdint>
#include <numeric>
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

std::string TextOf(const Tensor& report) {
  const auto* bytes = report.data<uint8_t>();
  return {bytes, std::find(bytes, bytes + report.numel(), 0)};
}

Ops OpsOfPlugin(const std::string& name) {
  Ops ops;
  ops.LoadLibrary("tests/custom_ops/" + name);
  return ops;
}

class MatrixTest : public ::testing::TestWithParam<std::string> {
 protected:
  static void ExpectArgumentsArrive(const Ops& ops) {
    const Model model = Load("op_arguments", ops, GetParam());
    for (const char* name : {"default", "larger"}) {
      const Case call = LoadCase("op_arguments", name, GetParam());
      const std::vector<Tensor> reports = model.Run(call.inputs);
      ASSERT_EQ(reports.size(), call.outputs.size());
      for (size_t i = 0; i < reports.size(); ++i) {
        EXPECT_EQ(TextOf(reports[i]), TextOf(call.outputs[i])) << name << ", call " << i;
      }
    }
  }

  static void ExpectResultsReturn(const Ops& ops) {
    const Model model = Load("op_results", ops, GetParam());
    for (const char* name : {"default", "positive", "negative"}) {
      EXPECT_TRUE(RunsAsEager(model, "op_results", name, GetParam()));
    }
  }

  static void ExpectMutationsLast(const Ops& ops) {
    const Model model = Load("op_mutation", ops, GetParam());
    for (const std::string name : {"default", "second", "third"}) {
      const Case call = LoadCase("op_mutation", name, GetParam());
      EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs)) << name;
      const std::string after =
          FixturePath("op_mutation", name + ".mutated.safetensors", GetParam());
      EXPECT_TRUE(MatchesEager(call.inputs, ReadNumberedTensors(after, "input"))) << name;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Torch, MatrixTest, ::testing::ValuesIn(TorchVersions()), VersionName);

TEST_P(MatrixTest, AModelWithoutOpsIgnoresThem) {
  const Model model = Load("mlp", MatrixOps(), GetParam());
  for (const char* name : {"default", "one", "max"}) {
    EXPECT_TRUE(RunsAsEager(model, "mlp", name, GetParam()));
  }
}

// Among the calls are empty lists, inf and nan, enums, devices and omitted keyword-only defaults.
TEST_P(MatrixTest, OpsReceiveWhatEagerGivesThem) { ExpectArgumentsArrive(MatrixOps()); }

TEST_P(MatrixTest, EveryKindOfResultReachesTheModel) { ExpectResultsReturn(MatrixOps()); }

TEST_P(MatrixTest, OpsMutateInputsBuffersAndTemporaries) { ExpectMutationsLast(MatrixOps()); }

TEST_P(MatrixTest, APluginServesTheSameOps) {
  const Ops ops = OpsOfPlugin("libmatrix_plugin.so");
  ExpectArgumentsArrive(ops);
  ExpectResultsReturn(ops);
  ExpectMutationsLast(ops);
}

TEST_P(MatrixTest, AnOpCanBeWrittenInC) {
  const Model model = Load("op_scale", OpsOfPlugin("libc_plugin.so"), GetParam());
  EXPECT_TRUE(RunsAsEager(model, "op_scale", "default", GetParam()));
}

TEST(StridesTest, AColumnMajorResultIsCopiedWhereTheModelExpectsRows) {
  EXPECT_TRUE(RunsAsEager(Load("op_scale", ScaleAs(ScaleByColumns)), "op_scale"));
}

TEST(StridesTest, AContiguousResultIsCopiedWhereTheModelExpectsColumns) {
  Ops ops = MatrixOps({"matrix::column_major"});
  ops.Def("matrix::column_major",
          [](Context& context, TensorView x) { return Scale(context, x, 2); });
  EXPECT_TRUE(RunsAsEager(Load("op_results", ops), "op_results"));
}

TEST(AtenTest, AnApplicationsOpServesAnAtenCall) {
  int calls = 0;
  Ops ops;
  ops.Def("aten::median.dim", [&](Context& context, TensorView x, int64_t dim, bool keepdim) {
    ++calls;
    EXPECT_EQ(dim, 1);
    EXPECT_FALSE(keepdim);
    Tensor values = context.Empty(DType::kFloat32, {x.size(0)});
    Tensor indices = context.Empty(DType::kInt64, {x.size(0)});
    std::vector<int64_t> order(x.size(1));
    std::iota(order.begin(), order.end(), 0);
    for (int64_t row = 0; row < x.size(0); ++row) {
      std::ranges::sort(order, {}, [&](int64_t column) { return x.at<float>({row, column}); });
      const int64_t middle = order[(order.size() - 1) / 2];
      values.mutable_at<float>({row}) = x.at<float>({row, middle});
      indices.mutable_at<int64_t>({row}) = middle;
    }
    return std::tuple(std::move(values), std::move(indices));
  });
  EXPECT_TRUE(RunsAsEager(Load("op_aten", ops), "op_aten"));
  EXPECT_EQ(calls, 1);
}

// In these two, PyTorch gives a call the index of another, so running it would call the wrong op.
TEST(MiscompiledTest, AnOpInFoldedConstantsIsRefused) {
  EXPECT_TRUE(
      Mentions(ErrorOf([] { Load("op_folded", MatrixOps()); }), {"use_runtime_constant_folding"}));
}

TEST(MiscompiledTest, AnOpInABranchFromTheOldestPyTorchIsRefused) {
  EXPECT_TRUE(
      Mentions(ErrorOf([] { Load("op_in_branch", MatrixOps(), "2.6.0"); }), {"torch.cond"}));
}

TEST(TypedScalarsTest, KeepTheirTypesOnTheWayToBuiltInAndCustomOps) {
  EXPECT_TRUE(RunsAsEager(Load("op_typed_scalars", MatrixOps()), "op_typed_scalars"));
}

TEST(ArrayRefTest, CallsCustomOps) {
  const char* fixture = "option_arrayref_custom_op";
  EXPECT_TRUE(RunsAsEager(Load(fixture, MatrixOps()), fixture));
}

}  // namespace
}  // namespace aoti::testing
