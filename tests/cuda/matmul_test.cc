// How strides map to cuBLAS's arguments, by comparing numbers with the CPU's operators.

#include "aoti_shim/cuda/matmul.h"

#include <array>
#include <cmath>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "tests/cuda/support.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using MatmulTest = CudaTest;
using testing::ErrorOf;
using testing::Mentions;

// By rows and by columns, each also with gaps and an offset, and then with no unit stride at all.
std::vector<Tensor> Writable(int64_t rows, int64_t columns, DType dtype = DType::kFloat32) {
  return {Random({rows, columns}, dtype), Transpose(Random({columns, rows}, dtype), 0, 1),
          Narrow(Random({rows, columns + 3}, dtype), 1, 1, columns),
          Transpose(Narrow(Random({columns, rows + 2}, dtype), 1, 1, rows), 0, 1),
          Select(Random({rows, columns, 2}, dtype), 2, 1)};
}

// And broadcast each way, and with rows that overlap.
std::vector<Tensor> Readable(int64_t rows, int64_t columns) {
  std::vector<Tensor> layouts = Writable(rows, columns);
  layouts.push_back(Expand(Random({columns}), {rows, columns}));
  layouts.push_back(Expand(Random({rows, 1}), {rows, columns}));
  layouts.push_back(Random({rows + columns}).AsStrided({rows, columns}, {1, 1}, 0));
  return layouts;
}

::testing::AssertionResult AddmmMatches(const Tensor& out, const Tensor& self, const Tensor& a,
                                        const Tensor& b, double beta = 1, double alpha = 1) {
  const Tensor result = ToGpu(out);
  AddmmOut(result, ToGpu(self), ToGpu(a), ToGpu(b), beta, alpha);
  cpu::AddmmOut(out, self, a, b, beta, alpha);
  return Matches(result, out);
}

TEST_F(MatmulTest, MultipliesEveryLayoutOfEveryOperand) {
  for (const auto& [m, k, n] :
       {std::array<int64_t, 3>{3, 4, 5}, {1, 4, 5}, {3, 1, 5}, {3, 4, 1}, {1, 1, 1}}) {
    for (const Tensor& a : Readable(m, k)) {
      for (const Tensor& b : Readable(k, n)) {
        for (const Tensor& out : Writable(m, n)) {
          const Tensor result = ToGpu(out);
          MmOut(result, ToGpu(a), ToGpu(b));
          cpu::MmOut(out, a, b);
          ASSERT_TRUE(Matches(result, out))
              << Concat(a, a.strides(), b, b.strides(), out.strides());
        }
      }
    }
  }
}

TEST_F(MatmulTest, AddsAnythingThatBroadcasts) {
  std::vector<Tensor> addends = Readable(3, 5);
  addends.insert(addends.end(), {Random({5}), Random({1, 5}), Random({3, 1}), Random({}),
                                 Narrow(Random({6}), 0, 1, 5), Select(Random({5, 2}), 1, 0)});
  for (const Tensor& self : addends) {
    for (const Tensor& out : Writable(3, 5)) {
      for (const Tensor& b : Writable(4, 5)) {
        EXPECT_TRUE(AddmmMatches(out, self, Random({3, 4}), b, 1, 2));
        EXPECT_TRUE(AddmmMatches(out, self, Transpose(Random({4, 3}), 0, 1), b, -0.5, 1));
      }
    }
  }
}

TEST_F(MatmulTest, TakesEachDTypeOfCublas) {
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat64, DType::kComplex64,
                            DType::kComplex128}) {
    for (const double beta : {1.0, 0.5}) {
      EXPECT_TRUE(AddmmMatches(Random({17, 24}, dtype), Random({24}, dtype),
                               Random({17, 40}, dtype), Transpose(Random({24, 40}, dtype), 0, 1),
                               beta, 0.25));
    }
  }
}

TEST_F(MatmulTest, AZeroFactorLeavesItsOperandsUnread) {
  const auto nans = [](IntSpan sizes) {
    Tensor tensor = Tensor::Empty(DType::kFloat32, sizes);
    Fill(tensor, NAN);
    return tensor;
  };
  EXPECT_TRUE(AddmmMatches(nans({2, 3}), nans({3}), Random({2, 4}), Random({4, 3}), 0, 1));
  EXPECT_TRUE(AddmmMatches(nans({2, 3}), Random({3}), nans({2, 4}), Random({4, 3}), 2, 0));
}

TEST_F(MatmulTest, TakesEmptyOperands) {
  EXPECT_TRUE(AddmmMatches(Random({2, 3}), Random({3}), Random({2, 0}), Random({0, 3}), 2));
  EXPECT_TRUE(AddmmMatches(Random({2, 3}), Random({3}), Random({2, 0}), Random({0, 3}), 0));
  EXPECT_TRUE(AddmmMatches(Random({0, 3}), Random({3}), Random({0, 4}), Random({4, 3})));
}

TEST_F(MatmulTest, TheOutputMayBeAnOperand) {
  const Tensor square = Random({4, 4});
  const Tensor on_gpu = ToGpu(square);
  AddmmOut(on_gpu, on_gpu, on_gpu, on_gpu, 1, 1);
  AddmmOut(on_gpu, Select(on_gpu, 0, 1), ToGpu(square), ToGpu(square), 1, 1);
  const Tensor expected = Clone(square);
  cpu::AddmmOut(expected, expected, expected, expected, 1, 1);
  cpu::AddmmOut(expected, Select(expected, 0, 1), square, square, 1, 1);
  EXPECT_TRUE(Matches(on_gpu, expected));
}

TEST_F(MatmulTest, MultipliesBatches) {
  const auto batches = [](int64_t rows, int64_t columns) {
    return std::vector{Random({2, rows, columns}), Transpose(Random({2, columns, rows}), 1, 2),
                       Transpose(Random({rows, 2, columns}), 0, 1),
                       Permute(Random({rows, columns, 2}), {2, 0, 1}),
                       Expand(Random({rows, columns}), {2, rows, columns})};
  };
  for (const Tensor& a : batches(3, 4)) {
    for (const Tensor& b : batches(4, 5)) {
      for (size_t layout = 0; layout < 4; ++layout) {
        const Tensor out = batches(3, 5)[layout];
        const Tensor self = Random({2, 1, 5});
        const Tensor result = ToGpu(out);
        BmmOut(result, ToGpu(a), ToGpu(b));
        cpu::BmmOut(out, a, b);
        ASSERT_TRUE(Matches(result, out));
        BaddbmmOut(result, ToGpu(self), ToGpu(a), ToGpu(b), 1, 0.5);
        cpu::BaddbmmOut(out, self, a, b, 1, 0.5);
        ASSERT_TRUE(Matches(result, out));
      }
    }
  }
}

// TF32 keeps ten bits, so it would lose the small part of each factor.
TEST_F(MatmulTest, KeepsAllOfFloat32UnlessTf32IsAllowed) {
  const Tensor factor = Tensor::Empty(DType::kFloat32, {128, 128});
  Fill(factor, 1 + 0x1p-12);
  EXPECT_TRUE(AddmmMatches(Random({128, 128}), Random({128}), factor, factor));
  EXPECT_TRUE(AddmmMatches(Random({128, 128}), Random({128}), factor, factor, 0));
}

TEST_F(MatmulTest, SaysWhatIsWrong) {
  const Tensor square = ToGpu(Random({2, 2}));
  const Tensor integers = ToGpu(Random({2, 2}, DType::kInt32));
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { MmOut(square, square, Random({2, 2})); }), {"CUDA tensor", "on cpu"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { MmOut(square, square, ToGpu(Random({3, 2}))); }),
                       {"cannot multiply"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { MmOut(integers, integers, integers); }), {"int32"}));
}

}  // namespace
}  // namespace aoti::shim::cuda
