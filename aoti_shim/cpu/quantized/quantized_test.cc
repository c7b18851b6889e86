// What compiled models on one CPU cannot show: other instruction sets, extreme sums and errors.

#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cpu/quantized/dynamic_int4.h"
#include "aoti_shim/cpu/quantized/int4.h"
#include "aoti_shim/cpu/quantized/int8.h"
#include "aoti_shim/cpu/quantized/layers.h"
#include "aoti_shim/cpu/simd/test_support.h"

namespace aoti::shim::cpu {
namespace {

using testing::AllClose;
using testing::ErrorOf;
using testing::RandomTensor;
using testing::ToDoubles;

Tensor Full(DType dtype, IntSpan sizes, double value) {
  Tensor tensor = Tensor::Empty(dtype, sizes);
  Fill(tensor, value);
  return tensor;
}

Tensor ProductOfDoubles(const Tensor& a, const Tensor& b) {
  Tensor product = Tensor::Empty(DType::kFloat64, {a.size(0), b.size(1)});
  MmOut(product, ToDoubles(a), ToDoubles(b));
  return product;
}

class QuantizedKernelTest : public testing::SimdTargetTest {};
AOTI_TEST_ON_SIMD_TARGETS(QuantizedKernelTest);

TEST_P(QuantizedKernelTest, IntMmIsExactForAnyStrides) {
  const Tensor weights = RandomTensor({1031, 1031}, DType::kInt8, 128);
  for (const Tensor& weight :
       {Narrow(weights, 1, 0, 67), Transpose(Narrow(weights, 0, 0, 67), 0, 1),
        Slice(weights, 1, 0, 134, 2)}) {
    for (const int64_t rows : {0, 1, 3, 20}) {
      const Tensor x = RandomTensor({rows, 1031}, DType::kInt8, 128);
      const Tensor out = Tensor::Empty(DType::kInt32, {rows, 67});
      IntMmOut(out, x, weight);
      EXPECT_TRUE(AllClose(out, ProductOfDoubles(x, weight), 0)) << rows;
    }
  }
}

TEST_P(QuantizedKernelTest, IntMmIsExactBeyondFloat32) {
  for (const int64_t rows : {1, 8}) {
    const Tensor out = Tensor::Empty(DType::kInt32, {rows, 5});
    IntMmOut(out, Full(DType::kUInt8, {rows, 9001}, 255),
             Transpose(Full(DType::kInt8, {5, 9001}, -127), 0, 1));
    EXPECT_TRUE(AllClose(out, Full(DType::kInt32, {rows, 5}, -255.0 * 127 * 9001), 0));
  }
}

TEST_P(QuantizedKernelTest, Int4ProductsAgreeInEveryLayout) {
  constexpr int64_t kOutputs = 112;
  constexpr int64_t kDepth = 576;
  const Tensor levels = RandomTensor({kOutputs, kDepth}, DType::kInt32, 1000);
  const Tensor factors = RandomTensor({kDepth / 64, kOutputs, 2});
  const Tensor weight = Tensor::Empty(DType::kFloat64, {kDepth, kOutputs});
  for (int64_t n = 0; n < kOutputs; ++n) {
    for (int64_t k = 0; k < kDepth; ++k) {
      const int32_t level = levels.data<int32_t>()[n * kDepth + k] &= 0xF;
      const float* const pair = factors.data<float>() + 2 * (k / 64 * kOutputs + n);
      weight.data<double>()[k * kOutputs + n] = (level - 8.0) * pair[0] + pair[1];
    }
  }
  for (const Int4Layout layout : {kAvx512Int4Layout, kAvx2Int4Layout, kPlainInt4Layout}) {
    for (const int64_t rows : {0, 2, 9}) {
      const Tensor x = RandomTensor({rows, kDepth});
      EXPECT_TRUE(AllClose(MultiplyInt4(x, PackInt4(levels, layout), 64, factors, layout),
                           ProductOfDoubles(x, weight), 1e-3));
    }
  }
}

QuantizedOperands Operands(IntSpan input, IntSpan weight) {
  return {.input = Full(DType::kUInt8, input, 255),
          .weight = Full(DType::kInt8, weight, 127),
          .weight_scales = ScalarTensor(1.0F),
          .weight_zero_points = ScalarTensor(0)};
}

TEST(QuantizedLayersTest, ConvolutionSumsCancelExactly) {
  const QuantizedOperands operands = Operands({1, 1001, 3, 3}, {1, 1001, 3, 3});
  Fill(Narrow(operands.weight, 1, 501, 500), -127);
  const Tensor result =
      QuantizedConvolution(operands, {1}, {0}, {1}, 1, {}, {.dtype = DType::kFloat32});
  EXPECT_EQ(Item<float>(result), 9 * 255 * 127);
}

TEST(QuantizedLayersTest, OutputsSaturate) {
  const QuantizedOperands operands = Operands({1, 4}, {4, 1});
  EXPECT_EQ(Item<int32_t>(QuantizedLinear(operands, {}, {})), 255);
  EXPECT_EQ(Item<int32_t>(QuantizedLinear(operands, {}, {.dtype = DType::kInt8})), 127);
  EXPECT_EQ(Item<float>(QuantizedLinear(operands, {}, {.dtype = DType::kFloat8E4M3FN})), 448);
}

template <typename Call>
void ExpectError(const std::string& part, const Call& call) {
  const std::string error = ErrorOf(call);
  EXPECT_NE(error.find(part), std::string::npos) << error;
}

TEST(QuantizedLayersTest, RefusesBadOperands) {
  ExpectError("[k, n] weight", [] { QuantizedLinear(Operands({1, 4}, {5, 2}), {}, {}); });
  QuantizedOperands operands = Operands({1, 4}, {4, 2});
  ExpectError("to add", [&] { QuantizedLinear(operands, {.name = "sum"}, {}); });
  operands.weight_scales = RandomTensor({3});
  ExpectError("1 or 2 scales", [&] { QuantizedLinear(operands, {}, {}); });
  operands.weight_zero_points = ScalarTensor(3);
  ExpectError("symmetrically", [&] { QuantizedLinear(operands, {}, {}); });
  operands.input_quantization.zero_point = 256;
  ExpectError("out of range", [&] { QuantizedLinear(operands, {}, {}); });
}

TEST(QuantizedProductsTest, RefusesBadOperands) {
  const Tensor x = RandomTensor({1, 64});
  const Tensor packed = Zeros(DType::kUInt8, {16, 32});
  ExpectError("group size", [&] { WeightInt4PackMm(x, packed, 0, RandomTensor({2, 16, 2})); });
  ExpectError("[2, 16, 2]", [&] { WeightInt4PackMm(x, packed, 32, RandomTensor({1, 16, 2})); });
  ExpectError("16 scales", [&] { WeightInt8PackMm(x, Zeros(DType::kInt8, {16, 64}), x); });
  ExpectError("KleidiAI", [&] { DynQuantMatmul4Bit(x, RandomTensor({100}), 64, 64, 16); });
}

}  // namespace
}  // namespace aoti::shim::cpu
