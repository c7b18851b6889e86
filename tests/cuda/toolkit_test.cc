// What NVIDIA's real libraries can confirm without a GPU.

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <string>

#include "aoti_shim/cuda/library/devices.h"
#include "aoti_shim/cuda/library/dnn_graph.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using Numbers = std::array<int64_t, 4>;
using testing::ErrorOf;
using testing::Mentions;

// Two groups, with channels last in the larger image.
struct Example {
  ConvolutionProblem Problem(DType dtype, bool transposed) const {
    void* const address = reinterpret_cast<void*>(uintptr_t{1} << 20);
    const Image large = {address, large_sizes, large_strides};
    const Image small = {address, small_sizes, small_strides};
    return {dtype,
            transposed ? small : large,
            {address, weight_sizes, weight_strides},
            transposed ? large : small,
            stride,
            padding,
            dilation,
            transposed};
  }

  Numbers large_sizes = {2, 8, 10, 9};
  Numbers large_strides = {720, 1, 72, 8};
  Numbers weight_sizes = {6, 4, 3, 3};
  Numbers weight_strides = {36, 1, 12, 4};
  Numbers small_sizes = {2, 6, 5, 7};
  Numbers small_strides = {210, 1, 42, 6};
  std::array<int64_t, 2> stride = {2, 1};
  std::array<int64_t, 2> padding = {1, 1};
  std::array<int64_t, 2> dilation = {1, 2};
};

TEST(ToolkitTest, CudnnAcceptsOurDescriptions) {
  const Example example;
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    for (const bool transposed : {false, true}) {
      const ConvolutionProblem problem = example.Problem(dtype, transposed);
      EXPECT_EQ(ErrorOf([&] { ConvolutionOperation{problem}; }), "");
      EXPECT_EQ(ErrorOf([&] { BindConvolution(problem, nullptr); }), "");
    }
  }
}

// So the test above shows something.
TEST(ToolkitTest, CudnnRefusesSizesThatDoNotFit) {
  Example example;
  example.small_sizes[2] = 4;
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { ConvolutionOperation{example.Problem(DType::kFloat32, false)}; }),
               {"BAD_PARAM"}));
}

TEST(ToolkitTest, WithoutAGpuTheErrorSaysWhatIsMissing) {
  const std::string error = ErrorOf(Capabilities);
  if (error.empty()) GTEST_SKIP() << "this machine has a GPU";
  EXPECT_TRUE(Mentions(error, {"NVIDIA driver"}));
}

}  // namespace
}  // namespace aoti::shim::cuda
