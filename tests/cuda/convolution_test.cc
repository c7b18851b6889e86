#include "aoti_shim/cuda/convolution.h"

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/conv/convolution.h"
#include "tests/cuda/support.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using ConvolutionTest = CudaTest;

struct Window {
  Dims stride = {1};
  Dims padding = {0};
  Dims dilation = {1};
  int64_t groups = 1;
  bool transposed = false;
  Dims output_padding = {0};
};

// The values are the CPU's, and `format` is what PyTorch gives on CUDA.
::testing::AssertionResult Convolves(const Tensor& input, const Tensor& weight, const Tensor& bias,
                                     const Window& w,
                                     MemoryFormat format = MemoryFormat::kContiguous) {
  const Tensor expected = cpu::Convolution(input, weight, bias, w.stride, w.padding, w.dilation,
                                           w.transposed, w.output_padding, w.groups);
  // Winograd's and Fourier's methods round more than a plain sum does.
  return Matches(Convolution(ToGpu(input), ToGpu(weight), ToGpu(bias), w.stride, w.padding,
                             w.dilation, w.transposed, w.output_padding, w.groups),
                 Clone(expected, format), input.dtype() == DType::kFloat32 ? 1e-4 : -1);
}

TEST_F(ConvolutionTest, TakesEachRankAndWindow) {
  EXPECT_TRUE(Convolves(Random({2, 3, 11}), Random({4, 3, 3}), Random({4}),
                        {.stride = {2}, .padding = {2}}));
  EXPECT_TRUE(Convolves(Random({2, 6, 9, 8}), Random({4, 3, 3, 2}), Random({4}),
                        {.stride = {2, 1}, .padding = {1, 2}, .dilation = {1, 2}, .groups = 2}));
  EXPECT_TRUE(Convolves(Random({1, 4, 5, 5}), Random({8, 1, 3, 3}), {}, {.groups = 4}));
  EXPECT_TRUE(Convolves(Random({1, 2, 4, 5, 6}), Random({3, 2, 2, 3, 1}), Random({3}),
                        {.padding = {1, 0, 1}}));
  EXPECT_TRUE(Convolves(Random({0, 3, 5, 5}), Random({4, 3, 3, 3}), Random({4}), {}));
}

TEST_F(ConvolutionTest, TransposesWithAnyOutputPadding) {
  EXPECT_TRUE(Convolves(Random({2, 4, 5}), Random({4, 3, 3}), Random({3}),
                        {.stride = {2}, .transposed = true}));
  EXPECT_TRUE(Convolves(Random({2, 4, 3, 4}), Random({4, 3, 3, 2}), Random({6}),
                        {.stride = {2, 3},
                         .padding = {1, 0},
                         .groups = 2,
                         .transposed = true,
                         .output_padding = {1, 2}}));
  EXPECT_TRUE(Convolves(Clone(Random({1, 2, 3, 3}), MemoryFormat::kChannelsLast),
                        Random({2, 2, 2, 2}), {},
                        {.stride = {1, 2},
                         .padding = {2},
                         .dilation = {4},
                         .transposed = true,
                         .output_padding = {2, 3}}));
}

TEST_F(ConvolutionTest, KeepsChannelsLastAsPyTorchDoes) {
  constexpr MemoryFormat kLast = MemoryFormat::kChannelsLast;
  const auto last = [](IntSpan sizes, DType dtype = DType::kFloat32) {
    return Clone(Random(sizes, dtype), kLast);
  };
  EXPECT_TRUE(Convolves(last({2, 3, 5, 5}), Random({4, 3, 3, 3}), Random({4}), {}, kLast));
  EXPECT_TRUE(Convolves(Random({2, 3, 5, 5}), last({4, 3, 3, 3}), {}, {}, kLast));
  EXPECT_TRUE(Convolves(last({2, 3, 5, 5}), Random({4, 3, 1, 1}), {}, {}, kLast));
  EXPECT_TRUE(Convolves(Clone(Random({1, 2, 3, 4, 4}), MemoryFormat::kChannelsLast3d),
                        Random({3, 2, 2, 2, 2}), {}, {}, MemoryFormat::kChannelsLast3d));
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat64}) {
    EXPECT_TRUE(Convolves(last({2, 8, 5, 5}, dtype), Random({8, 8, 3, 3}, dtype),
                          Random({8}, dtype), {},
                          dtype == DType::kFloat64 ? MemoryFormat::kContiguous : kLast));
  }
}

TEST_F(ConvolutionTest, APlanServesOnlyAddressesAsAlignedAsItsOwn) {
  const Tensor weight = Random({4, 1, 3, 3});
  EXPECT_TRUE(Convolves(Random({1, 1, 5, 5}), weight, {}, {}));
  EXPECT_TRUE(Convolves(Narrow(Random({2, 1, 5, 5}), 0, 1, 1), weight, {}, {}));
  EXPECT_TRUE(Convolves(Slice(Random({1, 1, 5, 10}), 3, 0, 10, 2), weight, {}, {}));
}

TEST_F(ConvolutionTest, RefusesAWeightOnTheHost) {
  const auto convolve = [] {
    Convolution(ToGpu(Random({1, 1, 3})), Random({1, 1, 3}), {}, {1}, {0}, {1}, false, {0}, 1);
  };
  EXPECT_TRUE(testing::Mentions(testing::ErrorOf(convolve), {"float32[1, 1, 3] on cpu"}));
}

}  // namespace
}  // namespace aoti::shim::cuda
