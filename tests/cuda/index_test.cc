#include <gtest/gtest.h>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/advanced_index.h"
#include "aoti_shim/cpu/index/make_indices.h"
#include "aoti_shim/cpu/index/mask.h"
#include "aoti_shim/cpu/index/scatter.h"
#include "tests/cuda/support.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using testing::ErrorOf;
using testing::Mentions;

using IndexTest = CudaTest;

// From 0 to 2, with many repeats.
Tensor Places(IntSpan sizes) {
  Tensor places = Cast(Random(sizes), DType::kInt64);
  for (int64_t i = 0; i < places.numel(); ++i)
    places.data<int64_t>()[i] = std::abs(places.data<int64_t>()[i]);
  return places;
}

TEST_F(IndexTest, FindsAndSelectsWhatIsNotZero) {
  for (const Tensor& x :
       {Random({}), Random({0, 3}), Random({3000}), Permute(Random({3, 7, 5}), {2, 0, 1})}) {
    const Tensor whole = Cast(x, DType::kInt32);
    const Tensor mask = Cast(whole, DType::kBool);
    EXPECT_TRUE(Matches(cpu::Nonzero(ToGpu(whole)), cpu::Nonzero(whole)));
    EXPECT_TRUE(Matches(cpu::MaskedSelect(ToGpu(x), ToGpu(mask)), cpu::MaskedSelect(x, mask)));
  }
}

TEST_F(IndexTest, RepeatsEachPosition) {
  const Tensor repeats = VectorOf<int32_t>({2, 0, 0, 300, 1, 0});
  EXPECT_TRUE(
      Matches(cpu::RepeatInterleave(ToGpu(repeats), 303), cpu::RepeatInterleave(repeats, 303)));
  EXPECT_TRUE(Mentions(ErrorOf([&] { cpu::RepeatInterleave(ToGpu(repeats), 4); }), {"303"}));
  EXPECT_THROW(cpu::RepeatInterleave(ToGpu(VectorOf<int64_t>({3, -1})), {}), Error);
}

TEST_F(IndexTest, ScattersInOrderWithEveryReduction) {
  const Tensor index = Places({4, 5});
  for (const DType dtype : {DType::kFloat32, DType::kFloat16, DType::kFloat64, DType::kInt8}) {
    const Tensor self = Transpose(Random({3, 4}, dtype), 0, 1);
    const Tensor src = Random({4, 6}, dtype);
    const Tensor expected = EmptyLike(self, dtype);
    const Tensor actual = ToGpu(expected);
    cpu::ScatterOut(expected, self, 1, index, src);
    cpu::ScatterOut(actual, ToGpu(self), 1, ToGpu(index), ToGpu(src));
    EXPECT_TRUE(Matches(actual, expected));
    cpu::ScatterValueOut(expected, self, 1, index, 3);
    cpu::ScatterValueOut(actual, ToGpu(self), 1, ToGpu(index), 3);
    EXPECT_TRUE(Matches(actual, expected));
    for (const char* reduce : {"sum", "prod", "mean", "amax", "amin"}) {
      for (const bool with_self : {false, true}) {
        cpu::ScatterReduceOut(expected, self, 1, index, src, reduce, with_self);
        cpu::ScatterReduceOut(actual, ToGpu(self), 1, ToGpu(index), ToGpu(src), reduce, with_self);
        EXPECT_TRUE(Matches(actual, expected)) << reduce << with_self;
      }
    }
  }
}

TEST_F(IndexTest, ReadsAndPutsByIntegersAndByMasks) {
  const Tensor self = Random({3, 4, 5});
  const Tensor values = Random({4});
  const std::vector<Tensor> apart = {VectorOf<int64_t>({-1, 0, 2}), Tensor(),
                                     View(Places({6}), {2, 3})};
  const std::vector<Tensor> masked = {Cast(Places({3}), DType::kBool), Tensor(),
                                      ScalarTensor<int32_t>(1)};
  for (const std::vector<Tensor>& indices : {apart, masked}) {
    // The last stays on the host, as PyTorch allows.
    const std::vector<Tensor> moved = {ToGpu(indices[0]), Tensor(), indices[2]};
    EXPECT_TRUE(Matches(cpu::Index(ToGpu(self), moved), cpu::Index(self, indices)));
    for (const bool adds : {false, true}) {
      EXPECT_TRUE(Matches(cpu::IndexPut(ToGpu(self), moved, ToGpu(values), adds),
                          cpu::IndexPut(self, indices, values, adds)));
    }
  }
}

TEST_F(IndexTest, AnIndexOutOfRangeIsAnErrorThatTheDeviceSurvives) {
  const Tensor self = Random({3});
  const Tensor on_gpu = ToGpu(self);
  const std::vector<Tensor> indices = {ToGpu(VectorOf<int64_t>({0, 3}))};
  EXPECT_TRUE(Mentions(
      ErrorOf([&] { cpu::IndexPutOut(on_gpu, on_gpu, indices, ScalarTensor(9.0F), false); }),
      {"out of range", "-3 to 2"}));
  EXPECT_TRUE(Matches(on_gpu, self));
}

}  // namespace
}  // namespace aoti::shim::cuda
