#include "aoti_shim/cpu/gemm/matmul.h"

#include <array>
#include <complex>
#include <limits>
#include <set>
#include <string>

#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/fused_matmul.h"
#include "aoti_shim/cpu/simd/test_support.h"
#include "aoti_shim/threads/parallel.h"
#include "aoti_shim/tuning/each_candidate.h"

namespace aoti::shim::cpu {
namespace {

using ::aoti::testing::AllClose;
using ::aoti::testing::ErrorOf;
using ::aoti::testing::RandomTensor;
using ::aoti::testing::ToDoubles;
using ::testing::IsSubstring;
using tuning::ForEachCandidate;

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr double kTolerance = 5e-5;

enum class Form { kRowMajor, kColumnMajor, kPadded, kStepped, kRepeatedRow, kRepeatedColumn };
constexpr std::array kWritableForms = {Form::kRowMajor, Form::kColumnMajor, Form::kPadded,
                                       Form::kStepped};

// Gaps between the elements hold NaN, so that reading one shows.
Tensor RandomMatrix(int64_t rows, int64_t cols, Form form) {
  if (form == Form::kRowMajor) return RandomTensor({rows, cols});
  if (form == Form::kColumnMajor) return Transpose(RandomTensor({cols, rows}), 0, 1);
  if (form == Form::kRepeatedRow) return Expand(RandomTensor({1, cols}), {rows, cols});
  if (form == Form::kRepeatedColumn) return Expand(RandomTensor({rows, 1}), {rows, cols});
  const int64_t step = form == Form::kStepped ? 2 : 1;
  const Tensor whole = Tensor::Empty(DType::kFloat32, {rows, cols * step + 3});
  Fill(whole, kNaN);
  Tensor view = Slice(whole, 1, 1, 1 + cols * step, step);
  Copy(view, RandomTensor({rows, cols}));
  return view;
}

Tensor Reference(const Tensor& self, const Tensor& a, const Tensor& b, double beta, double alpha) {
  const int64_t m = a.size(0);
  const int64_t n = b.size(1);
  const int64_t depth = a.size(1);
  const Tensor x = ToDoubles(a);
  const Tensor y = ToDoubles(Transpose(b, 0, 1));
  Tensor result = ToDoubles(Expand(self, {m, n}));
  for (int64_t i = 0; i < m * n; ++i) {
    const double* row = x.data<double>() + i / n * depth;
    const double* column = y.data<double>() + i % n * depth;
    double sum = 0;
    for (int64_t k = 0; k < depth; ++k) sum += row[k] * column[k];
    double& element = result.data<double>()[i];
    element = alpha * sum + (beta != 0 ? beta * element : 0);
  }
  return result;
}

// Checks every candidate.
::testing::AssertionResult AddmmIsRight(const Tensor& out, const Tensor& self, const Tensor& a,
                                        const Tensor& b, double beta = 0.5, double alpha = -2,
                                        double tolerance = kTolerance) {
  const Tensor expected = Reference(self, a, b, beta, alpha);
  const Tensor before = Clone(out);
  ::testing::AssertionResult result = ::testing::AssertionSuccess();
  ForEachCandidate([&] {
    Copy(out, before);
    AddmmOut(out, self, a, b, beta, alpha);
    if (result) result = AllClose(out, expected, tolerance);
  });
  return result << Concat(" for ", a, a.strides(), " times ", b, b.strides(), " into ",
                          out.strides());
}

class MatmulTest : public testing::SimdTargetTest {};
AOTI_TEST_ON_SIMD_TARGETS(MatmulTest);

TEST_P(MatmulTest, CoversEveryTileEdge) {
  for (const int64_t m : {0, 1, 2, 3, 4, 5, 8, 17, 33, 64, 71}) {
    for (const int64_t n : {0, 1, 3, 7, 16, 23, 48, 61}) {
      for (const int64_t k : {0, 1, 10, 16, 37}) {
        for (const Form form : {Form::kRowMajor, Form::kColumnMajor}) {
          ASSERT_TRUE(AddmmIsRight(RandomTensor({m, n}), RandomTensor({n}), RandomTensor({m, k}),
                                   RandomMatrix(k, n, form)));
        }
      }
    }
  }
}

TEST_P(MatmulTest, TakesAnyStrides) {
  constexpr int kForms = 6;
  int turn = 0;
  for (const auto [m, n, k] :
       {std::array{1, 35, 19}, {35, 1, 19}, {3, 35, 1}, {19, 70, 33}, {70, 19, 33}}) {
    for (const Form out : kWritableForms) {
      for (int forms = 0; forms < kForms * kForms; ++forms) {
        ASSERT_TRUE(AddmmIsRight(RandomMatrix(m, n, out),
                                 RandomMatrix(m, n, static_cast<Form>(turn++ / 5 % kForms)),
                                 RandomMatrix(m, k, static_cast<Form>(forms / kForms)),
                                 RandomMatrix(k, n, static_cast<Form>(forms % kForms))));
      }
    }
  }
}

TEST_P(MatmulTest, SplitsLargeProductsIntoBlocksAndThreads) {
  for (const int threads : {1, 3}) {
    const ThreadCountScope scope(threads);
    for (const auto [m, n, k] : {std::array{197, 210, 800},
                                 {530, 600, 20},
                                 {1, 2100, 130},
                                 {3, 1100, 301},
                                 {40, 70, 1700},
                                 {7, 70, 300},
                                 {70, 7, 300},
                                 {50, 200, 1100}}) {
      for (const Form form : {Form::kRowMajor, Form::kColumnMajor}) {
        ASSERT_TRUE(AddmmIsRight(RandomTensor({m, n}), RandomTensor({n}), RandomTensor({m, k}),
                                 RandomMatrix(k, n, form), 0.5, 0.5));
      }
    }
  }
}

TEST_P(MatmulTest, WritesOnlyItsOutput) {
  for (const int64_t m : {1, 9, 21}) {
    for (const Form form : {Form::kRowMajor, Form::kColumnMajor}) {
      const Tensor whole = Zeros(DType::kFloat32, {m + 2, 103});
      const Tensor out = Narrow(Narrow(whole, 0, 1, m), 1, 1, 101);
      ForEachCandidate([&] { MmOut(out, RandomTensor({m, 90}), RandomMatrix(90, 101, form)); });
      Zero(out);
      EXPECT_TRUE(AllClose(whole, Zeros(DType::kFloat32, whole.sizes()), 0));
    }
  }
}

TEST_P(MatmulTest, MultipliesBatches) {
  const ThreadCountScope scope(2);
  for (const int64_t count : {0, 1, 3, 17}) {
    const Tensor a = Transpose(RandomTensor({50, count, 64}), 0, 1);
    const Tensor b = Transpose(RandomTensor({count, 70, 64}), 1, 2);
    const Tensor self = RandomTensor({count, 1, 70});
    const Tensor product = RandomTensor({count, 50, 70});
    const Tensor sum = Transpose(RandomTensor({count, 70, 50}), 1, 2);
    ForEachCandidate([&] {
      Fill(product, kNaN);
      Fill(sum, kNaN);
      BmmOut(product, a, b);
      BaddbmmOut(sum, self, a, b, 3, 0.5);
      for (int64_t i = 0; i < count; ++i) {
        const auto expected = [&](double beta, double alpha) {
          return Reference(Select(self, 0, i), Select(a, 0, i), Select(b, 0, i), beta, alpha);
        };
        ASSERT_TRUE(AllClose(Select(product, 0, i), expected(0, 1), kTolerance));
        ASSERT_TRUE(AllClose(Select(sum, 0, i), expected(3, 0.5), kTolerance));
      }
    });
  }
}

TEST_P(MatmulTest, ReadsHalvesInAnyLayout) {
  const ThreadCountScope scope(2);
  for (const DType dtype : {DType::kBFloat16, DType::kFloat16}) {
    const auto random = [dtype](int64_t rows, int64_t cols, int form) {
      if (form == 0) return RandomTensor({rows, cols}, dtype);
      if (form == 1) return Transpose(RandomTensor({cols, rows}, dtype), 0, 1);
      return Slice(RandomTensor({rows, 2 * cols}, dtype), 1, 0, 2 * cols, 2);
    };
    for (const auto [m, n, k] :
         {std::array{1, 75, 301}, {75, 1, 45}, {3, 70, 7}, {50, 67, 45}, {35, 19, 1100}}) {
      for (int forms = 0; forms < 9; ++forms) {
        ASSERT_TRUE(AddmmIsRight(random(m, n, 0), random(1, n, 0), random(m, k, forms / 3),
                                 random(k, n, forms % 3), 0.5, -2,
                                 dtype == DType::kBFloat16 ? 4e-3 : 5e-4));
      }
    }
  }
}

TEST_P(MatmulTest, KeepsInfiniteAndSubnormalFloat16) {
  for (const float weight : {std::numeric_limits<float>::infinity(), 0x1p-20F}) {
    const Tensor a = Tensor::Empty(DType::kFloat16, {1, 32});
    const Tensor b = Tensor::Empty(DType::kFloat16, {32, 16});
    const Tensor out = Tensor::Empty(DType::kFloat16, {1, 16});
    Fill(a, 0x1p-5F);
    Fill(b, weight);
    ForEachCandidate([&] {
      MmOut(out, a, b);
      EXPECT_EQ(*ToDoubles(out).data<double>(), weight);
    });
  }
}

TEST_P(MatmulTest, ShowsEachFinalSumOnceWhereItBelongs) {
  const ThreadCountScope scope(3);
  std::set<std::string> names;
  for (const auto [m, n, k] :
       {std::array{70, 90, 1100}, {2, 300, 300}, {300, 1, 200}, {5, 7, 9}, {5, 7, 0}}) {
    for (const Form form : {Form::kRowMajor, Form::kColumnMajor}) {
      const Tensor a = RandomTensor({m, k});
      const Tensor b = RandomMatrix(k, n, form);
      const Tensor other = RandomTensor({m, n});
      const Tensor expected = Reference(other, a, b, 1, 0.5);
      const Matrix<const float> addend = {other.data<float>(), n, 1};
      const auto halve_and_add = [&](Matrix<float> sums, int64_t row, int64_t rows, int64_t col,
                                     int64_t cols) {
        for (int64_t i = 0; i < rows; ++i) {
          for (int64_t j = 0; j < cols; ++j) sums(i, j) = sums(i, j) / 2 + addend(row + i, col + j);
        }
      };
      names.merge(ForEachCandidate([&] {
        const Tensor out = RandomTensor({m, n});
        FusedAddmmOut(out, {}, a, b, halve_and_add);
        EXPECT_TRUE(AllClose(out, expected, kTolerance));
      }));
    }
  }
  for (const char* name :
       {"dots", "column_dots", "scaled_rows", "scaled_rows_split_inner", "one_panel", "pack_left",
        "pack_right_shallow", "pack_left_split_rows", "plain"}) {
    EXPECT_TRUE(names.contains(name)) << name;
  }
}

TEST(MatmulContractTest, ZeroBetaIgnoresNaN) {
  const Tensor out = Tensor::Empty(DType::kFloat32, {9, 20});
  Fill(out, kNaN);
  EXPECT_TRUE(
      AddmmIsRight(out, ScalarTensor(kNaN), RandomTensor({9, 5}), RandomTensor({5, 20}), 0));
}

TEST(MatmulContractTest, OutputMayOverlapArguments) {
  const Tensor x = RandomTensor({40, 40});
  const Tensor y = RandomTensor({40, 40});
  EXPECT_TRUE(AddmmIsRight(x, x, y, y));
  EXPECT_TRUE(AddmmIsRight(x, Select(x, 0, 0), y, y));
  EXPECT_TRUE(AddmmIsRight(y, x, y, Transpose(y, 0, 1)));
}

TEST(MatmulContractTest, TakesOtherRealDTypes) {
  for (const auto& [dtype, tolerance] : {std::pair{DType::kFloat64, 1e-11},
                                         {DType::kBFloat16, 4e-3},
                                         {DType::kFloat16, 5e-4},
                                         {DType::kInt64, 0.0},
                                         {DType::kInt32, 0.0}}) {
    const auto random = [dtype](IntSpan sizes) { return RandomTensor(sizes, dtype, 3); };
    EXPECT_TRUE(AddmmIsRight(random({35, 1001}), random({1001}), random({35, 300}),
                             Transpose(random({1001, 300}), 0, 1), 3, -2, tolerance))
        << Name(dtype);
  }
}

TEST(MatmulContractTest, NarrowIntegersWrap) {
  const Tensor x = Tensor::Empty(DType::kInt8, {1, 1});
  Fill(x, int8_t{100});
  MmOut(x, x, x);
  EXPECT_EQ(Item<int8_t>(x), 10000 % 256);
}

TEST(MatmulContractTest, MultipliesComplexNumbers) {
  using Complex = std::complex<float>;
  std::array<Complex, 2> a = {Complex(1, 2), Complex(0, 1)};
  std::array<Complex, 2> b = {Complex(3, -1), Complex(2, 2)};
  const Tensor out = Tensor::Empty(DType::kComplex64, {1, 1});
  AddmmOut(out, ScalarTensor(Complex(1, -1)),
           Tensor::Borrow(a.data(), DType::kComplex64, {1, 2}, {2, 1}),
           Tensor::Borrow(b.data(), DType::kComplex64, {2, 1}, {1, 1}), 1, 2);
  EXPECT_EQ(*out.data<Complex>(), Complex(7, 13));
}

TEST(MatmulContractTest, ExplainsBadArguments) {
  const Tensor x = RandomTensor({2, 2});
  const Tensor wide = RandomTensor({2, 3});
  const Tensor flags = Cast(x, DType::kBool);
  EXPECT_PRED_FORMAT2(IsSubstring, "cannot multiply float32[2, 3] by float32[2, 2]",
                      ErrorOf([&] { MmOut(x, wide, x); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "does not fit the output", ErrorOf([&] { MmOut(wide, x, x); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "rank 3", ErrorOf([&] { BmmOut(x, x, x); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "one dtype", ErrorOf([&] { MmOut(x, x, ToDoubles(x)); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "cannot broadcast",
                      ErrorOf([&] { AddmmOut(x, wide, x, x, 1, 1); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "dtype bool", ErrorOf([&] { MmOut(flags, flags, flags); }));
}

}  // namespace
}  // namespace aoti::shim::cpu
