#include "aoti_shim/cpu/conv/convolution.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/simd/test_support.h"
#include "aoti_shim/opaque/opaque_layout.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

using ::aoti::testing::ToDoubles;
using opaque::AsConstant;

enum class Arrangement : uint8_t { kContiguous, kChannelsLast, kReversed, kGaps, kRepeated };

// Small integers, so that every dtype holds them and float32 sums them exactly.
Tensor RandomTensor(DType dtype, const Dims& sizes, Arrangement arrangement, std::mt19937& random) {
  Dims strides = DenseStrides(sizes);
  if (arrangement == Arrangement::kChannelsLast && sizes.size() > 2) {
    for (size_t axis = 2; axis < sizes.size(); ++axis) strides[axis] *= sizes[1];
    strides[1] = 1;
  } else if (arrangement == Arrangement::kReversed) {
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      strides[axis] = Product({sizes.data(), axis});
  } else if (arrangement == Arrangement::kGaps) {
    for (int64_t& stride : strides) stride *= 2;
  } else if (arrangement == Arrangement::kRepeated) {
    strides.back() = 0;
  }
  const Tensor values = Tensor::Empty(DType::kFloat64, {2 * Product(sizes) + 1});
  std::generate_n(values.data<double>(), values.numel(),
                  [&] { return static_cast<double>(random() % 7) - 3; });
  return Cast(values, dtype).AsStrided(sizes, strides, 1);
}

Dims Unravel(int64_t flat, IntSpan sizes) {
  Dims index(sizes.size());
  for (size_t axis = sizes.size(); axis-- > 0; flat /= sizes[axis])
    index[axis] = flat % sizes[axis];
  return index;
}

struct Case {
  Tensor input;
  Tensor weight;
  Tensor bias;
  Dims stride = {1};
  Dims padding = {0};
  Dims dilation = {1};
  bool transposed = false;
  Dims output_padding = {0};
  int64_t groups = 1;

  Tensor Run() const {
    return Convolution(input, weight, bias, stride, padding, dilation, transposed, output_padding,
                       groups);
  }

  std::string Describe() const {
    return Concat(input, input.strides(), " * ", weight, weight.strides(), " stride ", stride,
                  " padding ", padding, " dilation ", dilation, transposed ? " transposed " : " ",
                  output_padding, " groups ", groups);
  }
};

// The definition. A transposed convolution joins the same elements as the plain
// one with the same weight, from the other side.
Tensor Reference(const Case& c, IntSpan output_sizes) {
  const Tensor input = ToDoubles(c.input);
  const Tensor weight = ToDoubles(c.weight);
  Tensor output = Zeros(DType::kFloat64, output_sizes);
  if (c.bias.defined()) Copy(Transpose(output, 1, -1), c.bias);
  const Tensor& coarse = c.transposed ? input : output;
  const Tensor& fine = c.transposed ? output : input;
  const int64_t filter_size = weight.numel() / weight.size(0);
  for (int64_t i = 0; i < coarse.numel(); ++i) {
    const Dims at = Unravel(i, coarse.sizes());
    const int64_t first_channel = at[1] / (weight.size(0) / c.groups) * weight.size(1);
    for (int64_t w = at[1] * filter_size; w < (at[1] + 1) * filter_size; ++w) {
      const Dims tap = Unravel(w, weight.sizes());
      int64_t j = at[0] * fine.stride(0) + (first_channel + tap[1]) * fine.stride(1);
      bool inside = true;
      for (int dim = 2; dim < fine.rank(); ++dim) {
        const int64_t position =
            at[dim] * c.stride[dim - 2] + tap[dim] * c.dilation[dim - 2] - c.padding[dim - 2];
        inside = inside && position >= 0 && position < fine.size(dim);
        j += position * fine.stride(dim);
      }
      if (!inside) continue;
      output.data<double>()[c.transposed ? j : i] +=
          input.data<double>()[c.transposed ? i : j] * weight.data<double>()[w];
    }
  }
  return output;
}

bool SameValues(const Tensor& a, const Tensor& b) {
  const Tensor x = ToDoubles(a);
  const Tensor y = ToDoubles(b);
  return a.sizes() == b.sizes() &&
         std::equal(x.data<double>(), x.data<double>() + x.numel(), y.data<double>());
}

void ExpectMatchesReference(const Case& c) {
  SCOPED_TRACE(c.Describe());
  Tensor output;
  ASSERT_NO_THROW(output = c.Run());
  EXPECT_EQ(output.dtype(), c.input.dtype());
  EXPECT_TRUE(SameValues(output, Cast(Reference(c, output.sizes()), output.dtype())));
}

Case RandomCase(DType dtype, std::mt19937& random) {
  const auto between = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  Case c = {.stride = {}, .padding = {}, .dilation = {}, .output_padding = {}};
  c.transposed = between(0, 1) == 1;
  const bool depthwise = between(0, 4) == 0;
  c.groups = depthwise ? between(2, 20) : between(1, 3);
  const int64_t inputs = depthwise ? 1 : between(1, 5);
  const int64_t outputs = depthwise ? between(1, 2) : between(1, 9);
  Dims input = {between(1, 2), c.groups * inputs};
  Dims weight = c.transposed ? Dims{c.groups * inputs, outputs} : Dims{c.groups * outputs, inputs};
  for (int64_t axes = between(1, 3); axes > 0; --axes) {
    weight.push_back(between(1, 3));
    c.stride.push_back(between(1, 3));
    c.dilation.push_back(between(1, 2));
    c.padding.push_back(between(0, 2));
    c.output_padding.push_back(between(1, std::max(c.stride.back(), c.dilation.back())) - 1);
    const int64_t slack = c.dilation.back() * (weight.back() - 1) - 2 * c.padding.back();
    const int64_t deficit = std::max<int64_t>(c.transposed ? -slack : slack, 0);
    input.push_back(between(1, 4) + (c.transposed ? CeilDiv(deficit, c.stride.back()) : deficit));
  }
  const auto make = [&](const Dims& sizes) {
    return RandomTensor(dtype, sizes, static_cast<Arrangement>(between(0, 4)), random);
  };
  c.input = make(input);
  c.weight = make(weight);
  if (between(0, 1) == 1) c.bias = make({c.groups * outputs});
  return c;
}

// A padded 3x3 layer as a compiled model passes it.
Case Layer(int64_t inputs, int64_t outputs, int64_t size, std::mt19937& random) {
  const auto make = [&](const Dims& sizes) {
    return RandomTensor(DType::kFloat32, sizes, Arrangement::kChannelsLast, random);
  };
  return {.input = make({1, inputs, size, size}),
          .weight = make({outputs, inputs, 3, 3}),
          .bias = make({outputs}),
          .stride = {1, 1},
          .padding = {1, 1},
          .dilation = {1, 1}};
}

class ConvolutionOfDType : public ::testing::TestWithParam<DType> {};

TEST_P(ConvolutionOfDType, MatchesTheDefinitionOnRandomCases) {
  std::mt19937 random(static_cast<uint32_t>(GetParam()));
  for (int i = 0; i < (GetParam() == DType::kFloat32 ? 400 : 80); ++i) {
    Case c = RandomCase(GetParam(), random);
    if (i % 3 == 0) c.weight = AsConstant(c.weight);
    ExpectMatchesReference(c);
  }
}

INSTANTIATE_TEST_SUITE_P(All, ConvolutionOfDType,
                         ::testing::Values(DType::kFloat32, DType::kBFloat16, DType::kFloat16,
                                           DType::kFloat64, DType::kInt64, DType::kInt8),
                         [](const auto& info) { return std::string(Name(info.param)); });

class TransposedConvolutionTest : public testing::SimdTargetTest {};
AOTI_TEST_ON_SIMD_TARGETS(TransposedConvolutionTest);

TEST_P(TransposedConvolutionTest, MatchesTheDefinitionOverSeveralBlocks) {
  std::mt19937 random(1);
  for (int i = 0; i < 24; ++i) {
    const int64_t stride = 1 + i % 6;
    const int64_t groups = i % 4 == 0 ? 18 : 1;
    const int64_t inputs = groups == 1 ? 5 + i : groups;
    const auto make = [&](const Dims& sizes) {
      return RandomTensor(i % 3 == 0 ? DType::kBFloat16 : DType::kFloat32, sizes,
                          static_cast<Arrangement>(i % 2), random);
    };
    ExpectMatchesReference(
        {.input = make({2, inputs, 3, 20 + i}),
         .weight = make({inputs, groups == 1 ? 3 + i / 16 * 9 : 1, 2, 2 + i % 7}),
         .stride = {2, stride},
         .padding = {1, i % 5},
         .dilation = {1, 1 + i % 4},
         .transposed = true,
         .output_padding = {1, stride - 1},
         .groups = groups});
  }
}

class ConvolutionTest : public ::testing::Test {
 protected:
  std::mt19937 random_{1};
};

TEST_F(ConvolutionTest, HandlesWeightsFarLargerThanTheImageAtAnyThreadCount) {
  const Case c = Layer(160, 384, 2, random_);
  const Tensor expected = Reference(c, {1, 384, 2, 2});
  for (const int threads : {1, 2, 3}) {
    const ThreadCountScope scope(threads);
    EXPECT_TRUE(SameValues(c.Run(), expected)) << threads << " threads";
  }
}

TEST_F(ConvolutionTest, SeesAWeightChangeInPlace) {
  const Case c = Layer(8, 24, 5, random_);
  ExpectMatchesReference(c);
  Copy(c.weight, Layer(8, 24, 5, random_).weight);
  ExpectMatchesReference(c);
}

TEST_F(ConvolutionTest, TellsApartViewsOfOneConstant) {
  Case c = Layer(8, 24, 5, random_);
  const Tensor both = AsConstant(Layer(8, 48, 5, random_).weight);
  for (const int64_t first : {0, 24, 0}) {
    c.weight = Narrow(both, 0, first, 24);
    ExpectMatchesReference(c);
  }
}

TEST_F(ConvolutionTest, SharesAConstantBetweenShapesAndThreads) {
  const Tensor weight = AsConstant(Layer(8, 64, 1, random_).weight);
  std::vector<std::jthread> threads;
  for (const int64_t size : {3, 14, 14}) {
    Case c = Layer(8, 64, size, random_);
    c.weight = weight;
    threads.emplace_back([c] {
      const Tensor expected = Reference(c, {1, 64, c.input.size(2), c.input.size(3)});
      for (int i = 0; i < 10; ++i) EXPECT_TRUE(SameValues(c.Run(), expected));
    });
  }
}

TEST_F(ConvolutionTest, GivesAnEmptyBatchItsShape) {
  Case c = Layer(2, 6, 5, random_);
  c.input = Narrow(c.input, 0, 0, 0);
  EXPECT_EQ(Concat(c.Run()), "float32[0, 6, 5, 5]");
}

TEST_F(ConvolutionTest, RefusesBooleans) {
  const Tensor flags = Zeros(DType::kBool, {1, 1, 1});
  EXPECT_THROW((Case{.input = flags, .weight = flags}.Run()), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
