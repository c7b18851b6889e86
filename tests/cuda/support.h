// What the tests of the CUDA back end share. The same ones run on the double and on a real GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cuda/client.h"

namespace aoti::shim::cuda {

// Skips the test, with the reason, where there is no GPU.
class CudaTest : public ::testing::Test {
 protected:
  void SetUp() override;
};

constexpr Device Gpu(int32_t index = 0) { return {DeviceType::kCuda, index}; }

// On the host: multiples of 1/8 from -2 to 2, which every floating dtype holds exactly.
Tensor Random(IntSpan sizes, DType dtype = DType::kFloat32);

// The same view of a copy of the whole storage. An undefined tensor stays so.
Tensor ToGpu(const Tensor& tensor, int32_t index = 0);
Tensor ToHost(const Tensor& tensor);

// Whether they agree in dtype, sizes, strides and values. By default floats may differ by a few of
// their last places at the scale of the largest.
::testing::AssertionResult Matches(const Tensor& on_gpu, const Tensor& expected,
                                   double tolerance = -1);

}  // namespace aoti::shim::cuda
