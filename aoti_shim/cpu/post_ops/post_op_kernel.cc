#include "aoti_shim/cpu/post_ops/post_op_kernel.h"

#include <algorithm>
#include <cstdint>
#include <numbers>

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/post_ops/post_op_kernel.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include "aoti_shim/cpu/simd/exp-inl.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector All(float value) { return hn::Set(kFloats, value); }

// Unlike the processor's minimum and maximum, these keep a NaN.
HWY_INLINE Vector AtLeast(Vector x, float low) {
  return hn::IfThenElse(hn::Lt(x, All(low)), All(low), x);
}

HWY_INLINE Vector AtMost(Vector x, float high) {
  return hn::IfThenElse(hn::Gt(x, All(high)), All(high), x);
}

HWY_INLINE Vector Decay(Vector x) { return ExpOfNonPositive(x, -87); }

HWY_INLINE Vector Sigmoid(Vector x) {
  const Vector decay = Decay(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, All(0)), decay, All(1)), hn::Add(All(1), decay));
}

HWY_INLINE Vector Hardsigmoid(Vector x) {
  return AtMost(AtLeast(hn::MulAdd(x, All(1.0F / 6), All(0.5F)), 0), 1);
}

// The standard normal distribution, within 1e-7 (Abramowitz and Stegun, 7.1.26).
HWY_INLINE Vector NormalCdf(Vector x) {
  const Vector z = hn::Mul(hn::Abs(x), All(std::numbers::sqrt2_v<float> / 2));
  const Vector t = hn::Div(All(1), hn::MulAdd(z, All(0.3275911F), All(1)));
  Vector series = hn::MulAdd(t, All(1.061405429F), All(-1.453152027F));
  series = hn::MulAdd(t, series, All(1.421413741F));
  series = hn::MulAdd(t, series, All(-0.284496736F));
  series = hn::MulAdd(t, series, All(0.254829592F));
  const Vector tail =
      hn::Mul(hn::Mul(series, hn::Mul(t, All(0.5F))), Decay(hn::Neg(hn::Mul(z, z))));
  return hn::IfThenElse(hn::Lt(x, All(0)), tail, hn::Sub(All(1), tail));
}

// Uses (1 + tanh(y)) / 2 = sigmoid(2 y).
HWY_INLINE Vector GeluTanh(Vector x) {
  constexpr float kScale = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  const Vector factor = hn::MulAdd(hn::Mul(x, x), All(0.044715F * kScale), All(kScale));
  return hn::Mul(x, Sigmoid(hn::Mul(x, factor)));
}

struct Block {
  Matrix<float> values;
  int64_t rows;
  int64_t cols;
};

// Replaces each value with `function` of it.
template <typename Function>
HWY_INLINE void Map(const Block& block, const Function& function) {
  for (int64_t row = 0; row < block.rows; ++row) {
    float* const values = &block.values(row, 0);
    int64_t i = 0;
    for (; i + kLanes <= block.cols; i += kLanes) {
      hn::StoreU(function(hn::LoadU(kFloats, values + i)), kFloats, values + i);
    }
    if (i < block.cols) {
      hn::StoreN(function(hn::LoadN(kFloats, values + i, block.cols - i)), kFloats, values + i,
                 block.cols - i);
    }
  }
}

[[gnu::flatten]] void Activate(const Block block, const Activation activation) {
  using enum Activation::Kind;
  const float alpha = activation.alpha;
  switch (activation.kind) {
    case kNone:
      return;
    case kRelu:
      return Map(block, [](Vector x) HWY_ATTR { return AtLeast(x, 0); });
    case kLeakyRelu:
      return Map(block, [&](Vector x) HWY_ATTR {
        return hn::IfThenElse(hn::Gt(x, All(0)), x, hn::Mul(x, All(alpha)));
      });
    case kHardtanh:
      return Map(block,
                 [&](Vector x) HWY_ATTR { return AtMost(AtLeast(x, alpha), activation.beta); });
    case kHardsigmoid:
      return Map(block, [](Vector x) HWY_ATTR { return Hardsigmoid(x); });
    case kHardswish:
      return Map(block, [](Vector x) HWY_ATTR { return hn::Mul(x, Hardsigmoid(x)); });
    case kSigmoid:
      return Map(block, [](Vector x) HWY_ATTR { return Sigmoid(x); });
    case kSwish:
      return Map(block, [](Vector x) HWY_ATTR { return hn::Mul(x, Sigmoid(x)); });
    case kTanh:
      return Map(block, [](Vector x) HWY_ATTR {
        return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kFloats, x));
      });
    case kGelu:
      return Map(block, [](Vector x) HWY_ATTR { return hn::Mul(x, NormalCdf(x)); });
    case kGeluTanh:
      return Map(block, [](Vector x) HWY_ATTR { return GeluTanh(x); });
  }
}

HWY_INLINE Vector Combine(Vector x, Vector other, Binary binary) {
  if (binary == Binary::kAdd) return hn::Add(x, other);
  if (binary == Binary::kSub) return hn::Sub(x, other);
  return binary == Binary::kMul ? hn::Mul(x, other) : hn::Div(x, other);
}

}  // namespace

void ApplyToBlock(Matrix<float> values, Matrix<const float> other, int64_t rows, int64_t cols,
                  Binary binary, Activation activation) {
  for (int64_t row = 0; binary != Binary::kNone && row < rows; ++row) {
    for (int64_t col = 0; col < cols; col += kLanes) {
      float* const x = &values(row, 0) + col;
      const Vector y = LoadStrided(&other(row, col), other.col_stride, cols - col);
      StoreUpTo(Combine(LoadUpTo(x, cols - col), y, binary), x, cols - col);
    }
  }
  Activate({values, rows, cols}, activation);
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(ApplyToBlock);

void ApplyToBlock(Matrix<float> values, Matrix<const float> other, int64_t rows, int64_t cols,
                  Binary binary, Activation activation) {
  HWY_DYNAMIC_DISPATCH(ApplyToBlock)(values, other, rows, cols, binary, activation);
}

void ApplyToRow(float* values, const float* other, int64_t other_stride, int64_t count,
                Binary binary, Activation activation) {
  // A long row goes in pieces that stay in the level-1 cache between the two steps.
  constexpr int64_t kPiece = 2048;
  const Matrix<const float> operand = {other, 0, other_stride};
  for (int64_t i = 0; i < count; i += kPiece) {
    ApplyToBlock({values + i, 0, 1}, operand.From(0, i), 1, std::min(kPiece, count - i), binary,
                 activation);
  }
}

}  // namespace aoti::shim::cpu
#endif
