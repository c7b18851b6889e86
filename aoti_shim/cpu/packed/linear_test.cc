// Holds every kind of packed product to its definition, on every instruction set.

#include "aoti_shim/cpu/packed/linear.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <thread>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/packed/staged_input.h"
#include "aoti_shim/cpu/simd/test_support.h"
#include "aoti_shim/threads/parallel.h"
#include "aoti_shim/tuning/each_candidate.h"

namespace aoti::shim::cpu {
namespace {

using testing::AllClose;
using testing::RandomTensor;
using testing::ToDoubles;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Shape {
  int64_t rows;
  int64_t depth;
  int64_t outputs;
};

// Every height of tile and width of panel, and more than one block, chunk and group.
constexpr auto kShapes = std::to_array<Shape>({{1, 1, 1},
                                               {1, 1031, 67},
                                               {2, 3, 17},
                                               {3, 130, 33},
                                               {4, 64, 48},
                                               {5, 577, 5},
                                               {7, 2100, 64},
                                               {14, 255, 200},
                                               {275, 37, 81}});

// x times the transpose of the weight.
Tensor Reference(const Tensor& x, const Tensor& weight, double zero_point = 0) {
  const Tensor a = ToDoubles(x);
  const Tensor b = ToDoubles(weight);
  const int64_t depth = x.size(1);
  Tensor sums = Zeros(DType::kFloat64, {x.size(0), weight.size(0)});
  for (int64_t i = 0; i < sums.numel(); ++i) {
    const double* const row = a.data<double>() + i / weight.size(0) * depth;
    const double* const column = b.data<double>() + i % weight.size(0) * depth;
    for (int64_t k = 0; k < depth; ++k) sums.data<double>()[i] += (row[k] - zero_point) * column[k];
  }
  return sums;
}

// The root of the summed squares of the errors, over that of the expected values.
double RelativeError(const Tensor& actual, const Tensor& expected) {
  const Tensor got = ToDoubles(actual);
  const Tensor want = ToDoubles(expected);
  double errors = 0;
  double values = 0;
  for (int64_t i = 0; i < want.numel(); ++i) {
    errors += std::pow(got.data<double>()[i] - want.data<double>()[i], 2);
    values += std::pow(want.data<double>()[i], 2);
  }
  return std::sqrt(errors / values);
}

Tensor Full(DType dtype, IntSpan sizes, double value) {
  Tensor tensor = Tensor::Empty(dtype, sizes);
  Fill(tensor, value);
  return tensor;
}

// The same matrix stored by rows, by columns, and with gaps.
std::vector<Tensor> Arrangements(const Tensor& matrix) {
  const int64_t rows = matrix.size(0);
  const int64_t cols = matrix.size(1);
  std::vector<Tensor> all = {matrix, Tensor::EmptyStrided(matrix.dtype(), {rows, cols}, {1, rows}),
                             Tensor::EmptyStrided(matrix.dtype(), {rows, cols}, {2 * cols + 1, 2})};
  Copy(all[1], matrix);
  Copy(all[2], matrix);
  return all;
}

// A constant whose original is wiped once it has been packed.
Tensor Housed(const Tensor& values, Precision precision) {
  const auto owner = std::make_shared<Tensor>(Clone(values));
  const Storage& memory = owner->storage();
  const Tensor weight(
      Storage(memory.data(), memory.nbytes(), {}, StorageKind::kConstantWeight, owner),
      values.dtype(), owner->sizes(), owner->strides());
  WeightHome::Attach(weight, {precision, Storage::AllocateOnHost,
                              [memory] { std::memset(memory.data(), 0, memory.nbytes()); }});
  return weight;
}

Tensor ByInt8(const Tensor& x, const Tensor& weight) {
  Tensor out = Tensor::Empty(DType::kFloat32, {x.size(0), weight.size(0)});
  const PanelLayout layout = {.format = WordFormat::kInt8,
                              .group_outputs = weight.size(0),
                              .tap_depth = weight.size(1),
                              .for_digits = true};
  WithPanels(layout, weight, [&](const Panels& panels) {
    WeightOnlyLinear(x, weight, panels, {.out = RowsOf(out)});
  });
  return out;
}

Tensor ByFloats(const Tensor& x, const Tensor& weight) {
  Tensor out = Tensor::Empty(DType::kFloat32, {x.size(0), weight.size(0)});
  EXPECT_TRUE(SuitsFloatLinear(x.size(0), weight));
  FloatLinear(x, weight, {.out = RowsOf(out)});
  return out;
}

class PackedLinearTest : public testing::SimdTargetTest {};
AOTI_TEST_ON_SIMD_TARGETS(PackedLinearTest);

TEST_P(PackedLinearTest, IntegersAreExact) {
  for (const auto [rows, depth, outputs] : kShapes) {
    for (const auto& [dtype, zero_point] :
         {std::pair{DType::kInt8, 0}, {DType::kInt8, -128}, {DType::kUInt8, 201}}) {
      const Tensor x = ViewAsDType(RandomTensor({rows, depth}, DType::kInt8, 129), dtype);
      const Tensor weights = RandomTensor({outputs, depth}, DType::kInt8, 129);
      const Tensor expected = Reference(x, weights, zero_point);
      for (const Tensor& weight : Arrangements(weights)) {
        tuning::ForEachCandidate([&] {
          const Tensor out = Full(DType::kInt32, {rows, outputs}, 7);
          PlainLinear(x, zero_point, weight, {.out = RowsOf(out)});
          EXPECT_TRUE(AllClose(out, expected, 0)) << Concat(x, weight, weight.strides());
        });
      }
    }
  }
}

TEST_P(PackedLinearTest, IntegersDoNotSaturateAtTheirExtremes) {
  for (const double level : {-128, 127}) {
    const Tensor weight = Full(DType::kInt8, {20, 4099}, level);
    for (const Tensor& x :
         {Full(DType::kUInt8, {7, 4099}, 255), Full(DType::kInt8, {7, 4099}, -128)}) {
      const Tensor out = Tensor::Empty(DType::kInt32, {7, 20});
      PlainLinear(x, 0, weight, {.out = RowsOf(out)});
      EXPECT_TRUE(AllClose(out, Reference(x, weight), 0));
    }
    for (const double value : {-1.999999, 1.999999, 3e30, 3e-30}) {
      const Tensor x = Full(DType::kFloat32, {7, 4099}, value);
      EXPECT_LT(RelativeError(ByInt8(x, weight), Reference(x, weight)), 1e-6) << value;
    }
  }
}

TEST_P(PackedLinearTest, FloatsAreSummedInFloat32) {
  for (const auto [rows, depth, outputs] : kShapes) {
    for (const DType dtype : {DType::kFloat32, DType::kBFloat16}) {
      const Tensor weights = RandomTensor({outputs, depth}, dtype);
      for (const Tensor& x : Arrangements(RandomTensor({rows, depth}, dtype))) {
        const ThreadCountScope threads(static_cast<int>(rows % 3 + 1));
        for (const Tensor& weight : Arrangements(weights)) {
          const Tensor out = Tensor::Empty(DType::kFloat32, {rows, outputs});
          PlainLinear(x, 0, weight, {.out = RowsOf(out)});
          EXPECT_TRUE(AllClose(out, Reference(x, weight), 5e-5)) << Concat(x, weight);
        }
      }
    }
  }
}

// A quarter of the step between neighbouring values of each, or for float32 what its sums lose.
constexpr auto kErrors = std::to_array<std::pair<DType, double>>(
    {{DType::kBFloat16, 0x1p-9}, {DType::kFloat16, 0x1p-12}, {DType::kFloat32, 0x1p-21}});

TEST_P(PackedLinearTest, DigitsRoundLessThanTheDTypeDoes) {
  for (const auto [rows, depth, outputs] : kShapes) {
    const Tensor weight = RandomTensor({outputs, depth}, DType::kInt8, 129);
    for (const auto& [dtype, error] : kErrors) {
      const Tensor x = RandomTensor({rows, depth}, dtype);
      EXPECT_LT(RelativeError(ByInt8(x, weight), Reference(x, weight)), error) << Concat(x);
    }
  }
}

TEST_P(PackedLinearTest, HugeValuesDoNotDrownTheRest) {
  const Tensor weight = RandomTensor({70, 300}, DType::kInt8, 129);
  Zero(Narrow(weight, 1, 5, 2));
  for (const auto& [dtype, error] : kErrors) {
    for (const double huge : {50.0, 6e4, dtype == DType::kFloat16 ? -1e3 : -1e30}) {
      const Tensor x = RandomTensor({150, 300}, dtype);
      const Tensor some_rows = Slice(x, 0, 0, 150, 3);
      Fill(Select(some_rows, 1, 5), huge);
      Fill(Select(some_rows, 1, 6), std::sqrt(std::abs(huge)));
      EXPECT_LT(RelativeError(ByInt8(x, weight), Reference(x, weight)), error) << Concat(x, huge);
    }
  }
}

TEST_P(PackedLinearTest, WhatIsNotFiniteStaysInItsRow) {
  const Tensor weight = RandomTensor({70, 300}, DType::kInt8, 3);
  const Tensor x = RandomTensor({9, 300});
  x.data<float>()[1 * 300 + 17] = static_cast<float>(kInfinity);
  x.data<float>()[4 * 300 + 299] = static_cast<float>(-kInfinity);
  x.data<float>()[6 * 300] = std::numeric_limits<float>::quiet_NaN();
  Zero(Select(x, 0, 7));
  EXPECT_TRUE(AllClose(ByInt8(x, weight), Reference(x, weight), 1e-5));
}

TEST_P(PackedLinearTest, FinishesInEveryType) {
  const Tensor x = RandomTensor({9, 40}, DType::kInt8, 100);
  const Tensor weight = RandomTensor({83, 40}, DType::kInt8, 100);
  const Tensor scales = RandomTensor({83}, DType::kBFloat16);
  const Tensor bias = RandomTensor({83}, DType::kFloat16, 20);
  const Tensor sums = Reference(x, weight);
  for (const DType dtype :
       {DType::kFloat32, DType::kBFloat16, DType::kFloat16, DType::kUInt8, DType::kInt8}) {
    for (const Binary binary : {Binary::kAdd, Binary::kMul}) {
      const Tensor out = RandomTensor({9, 83}, dtype, 100);
      const Tensor expected = ToDoubles(out);
      for (int64_t i = 0; i < expected.numel(); ++i) {
        const double sum = sums.data<double>()[i] / 256 * Item<double>(Select(scales, 0, i % 83)) +
                           Item<double>(Select(bias, 0, i % 83));
        double& value = expected.data<double>()[i];
        const double other = (value - 3) / 64;
        value = std::max(binary == Binary::kAdd ? sum + other : sum * other, -50.0) * 2 + 5;
        const double low = dtype == DType::kInt8 ? -128 : 0;
        if (IsInteger(dtype)) value = std::clamp(std::nearbyint(value), low, low + 255);
      }
      PlainLinear(x, 0, weight,
                  {RowsOf(out),
                   0x1p-8F,
                   RowsOf(scales),
                   RowsOf(bias),
                   binary,
                   RowsOf(out),
                   0x1p-6F,
                   3,
                   {Activation::Kind::kHardtanh, -50, 1e6},
                   2,
                   5});
      EXPECT_TRUE(AllClose(out, expected, ElementSize(dtype) == 2 ? 0x1p-8 : 1e-5)) << Name(dtype);
    }
  }
}

TEST_P(PackedLinearTest, RoundedWeightsStayCloseAndCanBeReadBack) {
  struct Case {
    Precision precision;
    double least;
    double most;
  };
  for (const auto [precision, least, most] : {Case{Precision::kBFloat16, 1e-3, 2e-3},
                                              {Precision::kInt8, 3e-3, 5e-3},
                                              {Precision::kInt4, 0.05, 0.065}}) {
    for (const Tensor& values : Arrangements(RandomTensor({71, 333}))) {
      const Tensor weight = Housed(values, precision);
      PrepareLinear(weight);
      EXPECT_EQ(*weight.data<float>(), 0);
      const Tensor rounded = Readable(weight);
      EXPECT_GT(RelativeError(rounded, values), least);
      EXPECT_LT(RelativeError(rounded, values), most);
      for (const int64_t rows : {1, 2, 3, 140}) {
        const Tensor x = RandomTensor({rows, 333});
        EXPECT_LT(RelativeError(ByFloats(x, weight), Reference(x, rounded)), 6e-3);
      }
    }
  }
}

TEST_P(PackedLinearTest, RoundedWeightsDoNotSaturateAtTheirExtremes) {
  const Tensor values = Full(DType::kFloat32, {64, 512}, 1);
  Fill(Slice(values, 1, 0, 512, 64), -1);
  const Tensor x = Full(DType::kFloat32, {7, 512}, -3);
  for (const Precision precision : {Precision::kInt8, Precision::kInt4}) {
    EXPECT_LT(RelativeError(ByFloats(x, Housed(values, precision)), Reference(x, values)), 5e-3);
  }
}

TEST_P(PackedLinearTest, BFloat16IsKeptWithoutLoss) {
  const Tensor integers = Cast(RandomTensor({70, 301}, DType::kInt8, 129), DType::kBFloat16);
  const Tensor nearly = Clone(integers);
  Fill(Select(Select(nearly, 0, 69), 0, 300), 128);
  for (const Tensor& values : {RandomTensor({70, 301}, DType::kBFloat16), integers, nearly}) {
    const Tensor weight = Housed(values, Precision::kExact);
    const Tensor x = RandomTensor({3, 301}, DType::kBFloat16);
    EXPECT_LT(RelativeError(ByFloats(x, weight), Reference(x, values)), 1e-4);
    EXPECT_TRUE(AllClose(Readable(weight), values, 0));
  }
}

TEST(PackedWeightTest, ALayerThatScoresAVocabularyKeepsEightBits) {
  const Tensor values = RandomTensor({17000, 64});
  const Tensor weight = Housed(values, Precision::kInt4);
  PrepareLinear(weight);
  EXPECT_LT(RelativeError(Readable(weight), values), 5e-3);
}

TEST(PackedWeightTest, AnotherViewOfAReleasedWeightIsRebuilt) {
  const Tensor values = RandomTensor({200, 200}, DType::kBFloat16);
  const Tensor weight = Housed(values, Precision::kExact);
  const Tensor x = RandomTensor({2, 200}, DType::kBFloat16);
  const auto views = {+[](const Tensor& t) { return Narrow(t, 0, 100, 100); },
                      +[](const Tensor& t) { return t; },
                      +[](const Tensor& t) { return Transpose(t, 0, 1); }};
  for (const auto view : views) {
    EXPECT_LT(RelativeError(ByFloats(x, view(weight)), Reference(x, view(values))), 1e-6);
  }
}

TEST(PackedWeightTest, ConcurrentFirstUsesAndReadersSeeTheWeight) {
  const Tensor values = RandomTensor({300, 300}, DType::kBFloat16);
  const Tensor x = RandomTensor({2, 300}, DType::kBFloat16);
  const Tensor expected = Reference(x, values);
  for (int round = 0; round < 10; ++round) {
    const Tensor weight = Housed(values, Precision::kExact);
    const auto multiply = [&] { EXPECT_LT(RelativeError(ByFloats(x, weight), expected), 1e-6); };
    const std::jthread first(multiply);
    const std::jthread second(multiply);
    EXPECT_TRUE(AllClose(Readable(weight), values, 0));
  }
}

}  // namespace
}  // namespace aoti::shim::cpu
