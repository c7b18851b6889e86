// Fused attention with an online softmax.
//
// Each vector lane holds one query. The softmax then needs no reduction across
// lanes, and keys and values are the broadcast operands of both products, so
// they are read in place.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "aoti_shim/cpu/attention/head.h"

// clang-format off
#include "aoti_shim/cpu/gemm/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/attention/head_float32.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include "aoti_shim/cpu/gemm/panel-inl.h"
#include "aoti_shim/cpu/gemm/skinny-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();
// The scores of this many keys stay in the level-1 cache, with their keys and values.
constexpr int64_t kKeyBlock = 64;
static_assert(kQueryBlock % kPanelWidth == 0);

// exp(x) for x <= 0, to about 2e-7, in half the instructions of a general one.
// NaN stays NaN. Weights too small to matter become 0, since arithmetic on
// subnormal numbers is very slow.
HWY_INLINE Vector Weight(Vector x) {
  // Adding this rounds to an integer, and leaves it in the low bits with the exponent's bias.
  const Vector rounder = hn::Set(kFloats, 0x1.8p23F + 127);
  const Vector biased = hn::MulAdd(x, hn::Set(kFloats, std::numbers::log2e_v<float>), rounder);
  const Vector rest =
      hn::NegMulAdd(hn::Sub(biased, rounder), hn::Set(kFloats, std::numbers::ln2_v<float>), x);
  Vector series = hn::Set(kFloats, 1.0F / 720);
  AOTI_UNROLL
  for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = hn::MulAdd(series, rest, hn::Set(kFloats, coefficient));
  }
  const Vector power_of_two =
      hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>(), biased)));
  return hn::IfThenZeroElse(hn::Lt(x, hn::Set(kFloats, -64.0F)), hn::Mul(series, power_of_two));
}

// What to subtract from scores whose maximum is `max`.
HWY_INLINE Vector Shift(Vector max) {
  return hn::IfThenZeroElse(hn::Eq(max, hn::Set(kFloats, kMinusInfinity)), max);
}

// Hides each of `keys` rows of scores from the queries before it. `lead` is how
// far the first key's position is past the first query's.
void HideFutureKeys(Matrix<float> scores, int64_t keys, int64_t lead) {
  for (int64_t key = std::max<int64_t>(0, 1 - lead); key < keys; ++key) {
    for (int64_t col = 0; col < std::min(key + lead, scores.row_stride); col += kLanes) {
      const auto hidden = hn::FirstN(kFloats, std::min(key + lead - col, kLanes));
      float* const lanes = &scores(key, col);
      hn::Store(hn::IfThenElse(hidden, hn::Set(kFloats, kMinusInfinity), hn::Load(kFloats, lanes)),
                kFloats, lanes);
    }
  }
}

// The running softmax of one vector of queries.
class OnlineSoftmax {
 public:
  // Turns `keys` vectors of scores, `stride` apart, into weights. Returns the
  // factor that brings all earlier weights to their scale.
  Vector Absorb(float* scores, int64_t keys, int64_t stride) {
    const Vector old_max = hn::Load(kFloats, max_);
    Vector max = old_max;
    Vector other_max = old_max;
    for (int64_t key = 0; key < keys; key += 2) {
      max = hn::Max(max, hn::Load(kFloats, scores + key * stride));
      other_max =
          hn::Max(other_max, hn::Load(kFloats, scores + std::min(key + 1, keys - 1) * stride));
    }
    max = hn::Max(max, other_max);
    const Vector shift = Shift(max);
    const Vector decay = Weight(hn::Sub(old_max, shift));
    Vector sum = hn::Mul(hn::Load(kFloats, sum_), decay);
    for (int64_t key = 0; key < keys; ++key) {
      const Vector weight = Weight(hn::Sub(hn::Load(kFloats, scores + key * stride), shift));
      hn::Store(weight, kFloats, scores + key * stride);
      sum = hn::Add(sum, weight);
    }
    hn::Store(max, kFloats, max_);
    hn::Store(sum, kFloats, sum_);
    return decay;
  }

  void Reset() {
    hn::Store(hn::Set(kFloats, kMinusInfinity), kFloats, max_);
    hn::Store(hn::Zero(kFloats), kFloats, sum_);
  }

  // The total weight, or 1 where there is none.
  Vector Total() const {
    const Vector sum = hn::Load(kFloats, sum_);
    return hn::IfThenElse(hn::Eq(sum, hn::Zero(kFloats)), hn::Set(kFloats, 1.0F), sum);
  }

  Vector LogSumExp() const {
    const Vector total = Total();
    return hn::IfThenElse(hn::IsNaN(total), total,
                          hn::Add(Shift(hn::Load(kFloats, max_)), hn::Log(kFloats, total)));
  }

 private:
  HWY_ALIGN float max_[kLanes];
  HWY_ALIGN float sum_[kLanes];
};

void ScaleVectors(float* first, int64_t count, int64_t stride, Vector factor) {
  for (int64_t i = 0; i < count; ++i) {
    hn::Store(hn::Mul(hn::Load(kFloats, first + i * stride), factor), kFloats, first + i * stride);
  }
}

// For at most kPanelWidth queries. Every intermediate is a panel, with a column for each.
void AttendPanel(const Head<float>& h, float* workspace) {
  const int64_t width = PanelStride(h.queries);
  const Matrix<float> queries = {workspace, width, 1};
  const Matrix<float> sums = queries.From(h.features, 0);
  HWY_ALIGN float score_panel[kKeyBlock * kPanelWidth];
  const Matrix<float> scores = {score_panel, width, 1};
  OnlineSoftmax softmax[kPanelVectors];
  for (OnlineSoftmax& lanes : softmax) lanes.Reset();
  PackPanel(h.query.Transposed(), h.features, h.queries, queries.data);
  std::fill_n(sums.data, h.features * width, 0.0F);

  const bool masked = h.mask.data != nullptr;
  const int64_t visible = h.VisibleKeys();
  for (int64_t first = 0; first < visible; first += kKeyBlock) {
    const int64_t keys = std::min(kKeyBlock, visible - first);
    if (masked) PackPanel(h.mask.From(0, first).Transposed(), keys, h.queries, scores.data);
    MultiplyPanel({keys, width, h.features, h.key.From(first, 0), queries.ReadOnly(), scores,
                   masked ? scores.ReadOnly() : Matrix<const float>{}, h.scale});
    if (h.causal) HideFutureKeys(scores, keys, first - h.first_query);
    for (int64_t col = 0; col < width; col += kLanes) {
      const Vector decay = softmax[col / kLanes].Absorb(scores.data + col, keys, width);
      if (first > 0) ScaleVectors(sums.data + col, h.features, width, decay);
    }
    MultiplyPanel({h.features, width, keys, h.value.From(first, 0).Transposed(), scores.ReadOnly(),
                   sums, sums.ReadOnly()});
  }

  HWY_ALIGN float logsumexp[kPanelWidth];
  for (int64_t col = 0; col < width; col += kLanes) {
    const OnlineSoftmax& lanes = softmax[col / kLanes];
    ScaleVectors(sums.data + col, h.features, width,
                 hn::Div(hn::Set(kFloats, 1.0F), lanes.Total()));
    hn::Store(lanes.LogSumExp(), kFloats, logsumexp + col);
  }
  for (int64_t row = 0; row < h.queries; ++row) h.logsumexp(row, 0) = logsumexp[row];
  FinishTransposed({.m = h.queries, .n = h.features, .c = h.out}, sums.data, width);
}

// For one query, as in decoding, where the lanes hold keys instead.
void AttendOne(const Head<float>& h, float* scores) {
  const int64_t keys = h.VisibleKeys();
  const int64_t padded = PanelStride(keys);
  MultiplyByDots(
      {1, keys, h.features, h.query, h.key.Transposed(), {scores, 0, 1}, h.mask, h.scale});
  std::fill(scores + keys, scores + padded, kMinusInfinity);

  Vector max = hn::Set(kFloats, kMinusInfinity);
  for (int64_t key = 0; key < padded; key += kLanes)
    max = hn::Max(max, hn::Load(kFloats, scores + key));
  const Vector shift = Shift(hn::MaxOfLanes(kFloats, max));
  Vector sum = hn::Zero(kFloats);
  for (int64_t key = 0; key < padded; key += kLanes) {
    const Vector weight = Weight(hn::Sub(hn::Load(kFloats, scores + key), shift));
    hn::Store(weight, kFloats, scores + key);
    sum = hn::Add(sum, weight);
  }
  float total = hn::ReduceSum(kFloats, sum);
  if (total == 0) total = 1;
  MultiplyByScaledRows({1, h.features, keys, {scores, 0, 1}, h.value, h.out, {}, 1 / total});
  h.logsumexp(0, 0) = hn::GetLane(shift) + std::log(total);
}

}  // namespace

void AttendFloat32(const Head<float>& head, float* workspace) {
  for (int64_t row = 0, count = 0; row < head.queries; row += count) {
    // A panel pays off once it fills about a quarter of a vector.
    const int64_t remaining = head.queries - row;
    count = remaining * 4 <= kLanes ? 1 : NextPanelCols(remaining);
    (count == 1 ? AttendOne : AttendPanel)(head.Queries(row, count), workspace);
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(AttendFloat32);

int64_t AttentionWorkspaceSize(int64_t keys, int64_t features) {
  // One query's scores, or two panels with a row for each feature.
  return std::max(keys / kQueryBlock + 1, 2 * features) * kQueryBlock;
}

void Attend(const Head<float>& head, float* workspace) {
  HWY_DYNAMIC_DISPATCH(AttendFloat32)(head, workspace);
}

}  // namespace aoti::shim::cpu
#endif
