#include "aoti_shim/core/copy.h"

#include <vector>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"
#include "tests/cuda/support.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using CopyTest = CudaTest;
using testing::ErrorOf;
using testing::Mentions;

// Of sizes [3, 4, 5]: contiguous, permuted, with gaps and an offset, and the last alone not
// writable.
std::vector<Tensor> Layouts(DType dtype) {
  return {Random({3, 4, 5}, dtype), Permute(Random({5, 3, 4}, dtype), {1, 2, 0}),
          Slice(Random({3, 9, 5}, dtype), 1, 1, 9, 2), Expand(Random({4, 1}, dtype), {3, 4, 5})};
}

TEST_F(CopyTest, KeepsValuesForAnyStridesInEveryDirection) {
  for (const DType dtype :
       {DType::kUInt8, DType::kFloat16, DType::kFloat32, DType::kInt64, DType::kComplex128}) {
    for (const Tensor& source : Layouts(dtype)) {
      for (size_t layout = 0; layout < 3; ++layout) {
        const Tensor expected = Layouts(dtype)[layout];
        const Tensor up = ToGpu(expected);
        const Tensor within = ToGpu(expected);
        const Tensor down = ToHost(within);
        Copy(expected, source);
        Copy(up, source);
        Copy(within, ToGpu(source));
        Copy(down, ToGpu(source));
        // The whole storage, to see that the gaps are left alone.
        const auto all = [](const Tensor& tensor) {
          return tensor.AsStrided(
              {static_cast<int64_t>(tensor.storage().nbytes()) / tensor.element_size()}, {1}, 0);
        };
        for (const Tensor& actual : {up, within, ToGpu(down)})
          EXPECT_TRUE(Matches(all(actual), all(expected), 0));
      }
    }
  }
}

TEST_F(CopyTest, ConvertsBetweenAllDTypesAsTheHostDoes) {
  const Tensor values = VectorOf<double>({0, 1, 2.5, 0.25, 96, 7});
  for (const auto& from : kDTypes) {
    for (const auto& to : kDTypes) {
      if (from.dtype == DType::kFloat4E2M1FNx2 || to.dtype == DType::kFloat4E2M1FNx2) continue;
      SCOPED_TRACE(Concat(from.dtype, " to ", to.dtype));
      const Tensor source = Cast(values, from.dtype);
      const Tensor expected = Cast(source, to.dtype);
      const Tensor up = ToGpu(Zeros(to.dtype, {6}));
      const Tensor down = Zeros(to.dtype, {6});
      Copy(up, source);
      Copy(down, ToGpu(source));
      for (const Tensor& actual : {Cast(ToGpu(source), to.dtype), up, ToGpu(down)}) {
        EXPECT_TRUE(Matches(actual, expected, 0));
      }
    }
  }
}

TEST_F(CopyTest, KeepsSignsAndEveryBitOfAnInteger) {
  const Tensor wide = VectorOf<int64_t>({-1, -129, (int64_t{1} << 62) + 1});
  for (const DType dtype :
       {DType::kInt8, DType::kUInt8, DType::kInt32, DType::kUInt64, DType::kBool}) {
    EXPECT_EQ(Values<int64_t>(ToHost(Cast(ToGpu(wide), dtype))),
              Values<int64_t>(Cast(wide, dtype)));
  }
  EXPECT_TRUE(
      Matches(Cast(ToGpu(VectorOf({-2.7F, 2.7F})), DType::kInt8), VectorOf<int8_t>({-2, 2})));
}

TEST_F(CopyTest, TakesMoreAxesThanTheKernelHas) {
  const Tensor source = Permute(Random({2, 2, 2, 2, 2, 2, 2, 3}), {7, 6, 5, 4, 3, 2, 1, 0});
  EXPECT_TRUE(Matches(Contiguous(ToGpu(source)), Contiguous(source), 0));
}

TEST_F(CopyTest, TakesTheNegativeStridesOfACallersTensor) {
  const Tensor reversed = ToGpu(Iota({4})).AsStrided({4}, {-1}, 3);
  const Tensor within = ToGpu(Iota({4}));
  const Tensor down = Iota({4});
  CopyElements(within, reversed);
  CopyElements(down, reversed);
  EXPECT_TRUE(Matches(within, VectorOf({3.0F, 2.0F, 1.0F, 0.0F})));
  EXPECT_EQ(Values(down), Values(ToHost(within)));
}

TEST_F(CopyTest, FillsOverlapsAndReadsItems) {
  const Tensor tensor = ToGpu(Iota({6}));
  Copy(Narrow(tensor, 0, 1, 5), Narrow(tensor, 0, 0, 5));
  Fill(Slice(tensor, 0, 0, 4, 3), -7);
  Zero(Narrow(tensor, 0, 2, 1));
  Zero(Narrow(tensor, 0, 2, 0));
  EXPECT_TRUE(Matches(tensor, VectorOf<float>({-7, 0, 0, -7, 3, 4})));
  EXPECT_EQ(Item<int64_t>(Select(tensor, 0, 5)), 4);
}

TEST_F(CopyTest, PinnedMemoryMayChangeAsSoonAsACopyReturns) {
  const Tensor pinned(AllocateStorage(16, -1, Memory::kPinned), DType::kFloat32, {4}, {1});
  const Tensor tensor = ToGpu(Zeros(DType::kFloat32, {4}));
  Copy(pinned, Iota({4}));
  Copy(tensor, pinned);
  Zero(pinned);
  Copy(pinned, tensor);
  EXPECT_EQ(Values(pinned), Values(Iota({4})));
}

TEST_F(CopyTest, CrossesBetweenDevices) {
  if (LoadLibrary().Capabilities().size() < 2) GTEST_SKIP() << "needs two GPUs";
  const Tensor source = Transpose(Random({5, 3}), 0, 1);
  const Tensor destination = ToGpu(Zeros(DType::kFloat64, {3, 5}), 1);
  Copy(destination, Clone(ToGpu(source, 0)));  // The clone is still only enqueued.
  EXPECT_TRUE(Matches(destination, Contiguous(Cast(source, DType::kFloat64))));
}

TEST_F(CopyTest, RefusesMisalignedElements) {
  const Tensor tensor = ToGpu(Iota({4}));
  const Tensor odd = Tensor::Borrow(tensor.data<char>() + 1, DType::kFloat32, {2}, {1}, Gpu());
  EXPECT_TRUE(Mentions(ErrorOf([&] { Clone(odd); }), {"not aligned"}));
}

}  // namespace
}  // namespace aoti::shim::cuda
