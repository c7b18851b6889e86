#include "aoti_shim/cuda/rows.h"

#include <cmath>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/scan/scan.h"
#include "aoti_shim/cpu/sort/sort.h"
#include "tests/cuda/support.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using RowsTest = CudaTest;

// Their few distinct values make many ties.
std::vector<Tensor> Samples(DType dtype) {
  return {Random({}, dtype), Random({0, 3}, dtype), Random({2, 5000}, dtype),
          Permute(Random({3, 7, 5}, dtype), {2, 0, 1}), Slice(Random({4, 9}, dtype), 1, 1, 9, 3)};
}

void ExpectSorts(const Tensor& tensor, int64_t dim) {
  for (const bool descending : {false, true}) {
    const auto [values, indices] = Sort(ToGpu(tensor), dim, descending);
    const auto expected = cpu::Sort(tensor, dim, descending);
    EXPECT_TRUE(Matches(values, expected[0], 0));
    EXPECT_TRUE(Matches(indices, expected[1]));
  }
}

TEST_F(RowsTest, SortsStablyInEveryDType) {
  for (const DType dtype :
       {DType::kBool, DType::kUInt8, DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt64,
        DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    for (const Tensor& tensor : Samples(dtype)) {
      ExpectSorts(tensor, 0);
      ExpectSorts(tensor, -1);
    }
  }
}

TEST_F(RowsTest, EveryNanIsGreatestAndBothZerosAreEqual) {
  const Tensor odd =
      VectorOf<float>({0.0F, NAN, -INFINITY, -0.0F, -NAN, INFINITY, 0.0F, -1, 1e-6F});
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    ExpectSorts(Cast(odd, dtype), 0);
  }
  ExpectSorts(View(VectorOf<int64_t>({INT64_MAX, 0, INT64_MIN, -1, INT64_MIN, 1}), {2, 3}), 1);
}

TEST_F(RowsTest, TheTopIsTheStartOfTheSort) {
  const Tensor tensor = Transpose(Random({6, 40}), 0, 1);
  for (const bool largest : {false, true}) {
    for (const int64_t k : {0, 3, 40}) {
      const auto [values, indices] = TopK(ToGpu(tensor), k, 0, largest);
      const auto sorted = cpu::Sort(tensor, 0, largest);
      EXPECT_TRUE(Matches(values, Contiguous(Narrow(sorted[0], 0, 0, k))));
      EXPECT_TRUE(Matches(indices, Contiguous(Narrow(sorted[1], 0, 0, k))));
    }
  }
  EXPECT_TRUE(testing::Mentions(testing::ErrorOf([&] { TopK(ToGpu(tensor), 7, 1, true); }),
                                {"[0, 6]", "got 7"}));
}

TEST_F(RowsTest, SumsEachRowByItself) {
  for (const DType dtype :
       {DType::kBool, DType::kInt8, DType::kInt64, DType::kFloat16, DType::kBFloat16,
        DType::kFloat32, DType::kFloat64, DType::kComplex64}) {
    for (const Tensor& tensor : Samples(dtype)) {
      for (const int64_t dim : {0, -1}) {
        EXPECT_TRUE(Matches(Cumsum(ToGpu(tensor), dim, {}), cpu::Cumsum(tensor, dim, {})));
      }
    }
  }
  const Tensor tensor = Random({3, 300});
  EXPECT_TRUE(
      Matches(Cumsum(ToGpu(tensor), 1, DType::kInt8), cpu::Cumsum(tensor, 1, DType::kInt8)));
}

}  // namespace
}  // namespace aoti::shim::cuda
