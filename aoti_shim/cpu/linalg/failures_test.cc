#include "aoti_shim/cpu/linalg/failures.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/linalg/lu.h"
#include "aoti_shim/cpu/linalg/matrices.h"
#include "aoti_shim/cpu/linalg/spectral.h"
#include "aoti_shim/cpu/linalg/triangular.h"

namespace aoti::shim::cpu {
namespace {

using Codes = std::vector<int32_t>;

TEST(FailuresTest, InfoSaysWhereEachLargeMatrixFailed) {
  const Tensor batch = matrices::WorkingIdentity(Iota({3, 1, 1}), 80, 80);
  Zero(Select(Select(batch, 0, 1), 0, 4));
  Zero(Select(Select(batch, 0, 2), 0, 70));
  EXPECT_EQ(Values<int32_t>(InverseEx(batch, false)[1]), (Codes{0, 5, 71}));
  EXPECT_EQ(Values<int32_t>(CholeskyEx(batch, false, false)[1]), (Codes{0, 5, 71}));
}

TEST(FailuresTest, SolvingWithASingularTriangleIsAnError) {
  const Tensor singular = Iota({2, 2});
  const Tensor b = Iota({2, 1});
  EXPECT_THROW(SolveTriangular(singular, b, true, true, false), Error);
  EXPECT_NO_THROW(SolveTriangular(singular, b, true, true, /*unitriangular=*/true));
  EXPECT_THROW(CholeskySolve(b, singular, false), Error);
  EXPECT_THROW(CholeskyInverse(singular, false), Error);
  EXPECT_THROW(LuSolve(singular, VectorOf<int32_t>({1, 2}), b, true, false), Error);
}

TEST(FailuresTest, RefusesPivotsOutsideTheMatrix) {
  EXPECT_THROW(LuUnpack(Iota({2, 2}), VectorOf<int32_t>({0, 2}), true, true), Error);
  EXPECT_THROW(LuUnpack(Iota({2, 2}), VectorOf<int32_t>({1, 3}), true, true), Error);
  EXPECT_THROW(LuUnpack(Iota({2, 2}), VectorOf<int32_t>({1}), true, true), Error);
}

TEST(FailuresTest, NanIsNotDecomposed) {
  const Tensor a = Iota({2, 2});
  *a.data<float>() = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THROW(Svd(a, false, true, std::nullopt), Error);
  EXPECT_THROW(Eig(a), Error);
  EXPECT_THROW(CholeskyEx(a, false, /*check_errors=*/true), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
