// What compiled models on one CPU cannot show: other instruction sets, extreme sums and errors.

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/conv/convolution.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cpu/quantized/dynamic_int4.h"
#include "aoti_shim/cpu/quantized/int4.h"
#include "aoti_shim/cpu/quantized/int8.h"
#include "aoti_shim/cpu/quantized/layers.h"
#include "aoti_shim/cpu/simd/test_support.h"
#include "aoti_shim/opaque/opaque_layout.h"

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

TEST_P(QuantizedKernelTest, Int4ProductsTakeEveryTypeAndGroupAndAShortLastOne) {
  constexpr int64_t kOutputs = 80;
  constexpr int64_t kDepth = 1090;
  for (const DType dtype : {DType::kFloat32, DType::kBFloat16, DType::kFloat16}) {
    for (const int64_t group : {32, 64, 128, 256}) {
      const Tensor levels = RandomTensor({kOutputs, kDepth}, DType::kInt32, 1000);
      const Tensor factors = RandomTensor({CeilDiv(kDepth, group), kOutputs, 2}, dtype, 0.02);
      const Tensor pairs = ToDoubles(factors);
      const Tensor weight = Tensor::Empty(DType::kFloat64, {kDepth, kOutputs});
      for (int64_t i = 0; i < levels.numel(); ++i) {
        const auto [n, k] = std::div(i, kDepth);
        const int32_t level = levels.data<int32_t>()[i] &= 0xF;
        const double* const pair = pairs.data<double>() + 2 * (k / group * kOutputs + n);
        weight.data<double>()[k * kOutputs + n] = (level - 8.0) * pair[0] + pair[1];
      }
      const Tensor packed = opaque::AsConstant(PackInt4(levels, kAvx2Int4Layout));
      // Each of these is another constant, which the kept copy must not mistake for the last.
      MultiplyInt4(RandomTensor({1, kDepth}, dtype), packed, group,
                   opaque::AsConstant(Zeros(dtype, factors.sizes())), kAvx2Int4Layout);
      const Tensor x = RandomTensor({group / 16 + 1, kDepth}, dtype);
      EXPECT_TRUE(
          AllClose(MultiplyInt4(x, packed, group, opaque::AsConstant(factors), kAvx2Int4Layout),
                   ProductOfDoubles(x, weight), dtype == DType::kFloat32 ? 1e-5 : 0x1p-8));
    }
  }
}

TEST_P(QuantizedKernelTest, ConvolutionsAreExactBesidePadding) {
  struct Layer {
    Dims input;
    Dims weight;
    int64_t stride;
    int64_t padding;
    int64_t groups;
  };
  for (const auto& [input, weight, stride, padding, groups] :
       {Layer{{2, 3, 19, 17}, {24, 3, 7, 7}, 2, 3, 1},
        {{1, 70, 13, 12}, {81, 70, 3, 3}, 1, 1, 1},
        {{1, 64, 5, 5}, {130, 64, 1, 1}, 2, 1, 1},
        {{1, 100, 14, 15}, {100, 1, 3, 3}, 1, 1, 100},
        {{1, 16, 9, 9}, {32, 1, 5, 5}, 2, 2, 16},
        {{1, 36, 8, 8}, {36, 4, 3, 3}, 1, 1, 9},
        {{2, 18, 40}, {12, 6, 4}, 1, 5, 3}}) {
    for (const DType dtype : {DType::kUInt8, DType::kInt8}) {
      const QuantizedOperands operands = {
          .input = ViewAsDType(RandomTensor(input, DType::kInt8, 129), dtype),
          .input_quantization = {.zero_point = 93},
          .weight = RandomTensor(weight, DType::kInt8, 129),
          .weight_scales = ScalarTensor(1.0F),
          .weight_zero_points = ScalarTensor(0)};
      const Tensor expected =
          Convolution(ToDoubles(Dequantize(operands.input, operands.input_quantization)),
                      ToDoubles(operands.weight), {}, {stride}, {padding}, {1}, false, {0}, groups);
      EXPECT_TRUE(AllClose(QuantizedConvolution(operands, {stride}, {padding}, {1}, groups, {},
                                                {.dtype = DType::kFloat32}),
                           expected, 0));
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
