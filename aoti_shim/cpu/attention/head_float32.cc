// Fused attention with an online softmax.
//
// Each vector lane holds one query. The softmax then needs no reduction across
// lanes, and keys and values are the broadcast operands of both products, so
// they need no transposing. For a few queries, the lanes hold features or keys.
#include <algorithm>
#include <cstdint>

#include "aoti_shim/cpu/attention/head.h"
#include "aoti_shim/cpu/gemm/float_kernels.h"

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/attention/head_float32.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/attention/softmax-inl.h"
#include "aoti_shim/cpu/gemm/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

static_assert(kQueryBlock % kPanelWidth == 0);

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

void ScaleVectors(float* first, int64_t count, int64_t stride, Vector factor) {
  for (int64_t i = 0; i < count; ++i) {
    hn::Store(hn::Mul(hn::Load(kFloats, first + i * stride), factor), kFloats, first + i * stride);
  }
}

// At most kPanelWidth queries. Every intermediate is a panel, with a column for each.
class QueryPanel {
 public:
  // Takes queries [first, first + count) of `h`, and two panels of `workspace`.
  void Start(const Head<float>& h, int64_t first, int64_t count, float* workspace) {
    first_ = first;
    count_ = count;
    queries_ = {workspace, PanelStride(count), 1};
    sums_ = queries_.From(h.features, 0);
    for (OnlineSoftmax& lanes : softmax_) lanes.Reset();
    PackPanel(h.query.From(first, 0).Transposed(), h.features, count, queries_.data);
    std::fill_n(sums_.data, h.features * sums_.row_stride, 0.0F);
  }

  // Attends to the block of keys from `first_key`, whose rows `key` and `value` hold.
  void Absorb(const Head<float>& h, int64_t first_key, Matrix<const float> key,
              Matrix<const float> value) {
    const int64_t keys = std::min(kKeyBlock, h.KeysVisibleTo(first_ + count_ - 1) - first_key);
    if (keys <= 0) return;
    const int64_t width = queries_.row_stride;
    HWY_ALIGN float score_panel[kKeyBlock * kPanelWidth];
    const Matrix<float> scores = {score_panel, width, 1};
    const bool masked = h.mask.data != nullptr;
    if (masked) PackPanel(h.mask.From(first_, first_key).Transposed(), keys, count_, scores.data);
    MultiplyPanel({keys, width, h.features, key, queries_.ReadOnly(), scores,
                   masked ? scores.ReadOnly() : Matrix<const float>{}, h.scale});
    if (h.causal) HideFutureKeys(scores, keys, first_key - h.first_query - first_);
    for (int64_t col = 0; col < width; col += kLanes) {
      const Vector decay = softmax_[col / kLanes].Absorb(scores.data + col, keys, width);
      if (first_key > 0) ScaleVectors(sums_.data + col, h.features, width, decay);
    }
    MultiplyPanel(
        {h.features, width, keys, value.Transposed(), scores.ReadOnly(), sums_, sums_.ReadOnly()});
  }

  void Finish(const Head<float>& h) const {
    const int64_t width = sums_.row_stride;
    HWY_ALIGN float logsumexp[kPanelWidth];
    for (int64_t col = 0; col < width; col += kLanes) {
      const OnlineSoftmax& lanes = softmax_[col / kLanes];
      ScaleVectors(sums_.data + col, h.features, width,
                   hn::Div(hn::Set(kFloats, 1.0F), lanes.Total()));
      hn::Store(lanes.LogSumExp(), kFloats, logsumexp + col);
    }
    for (int64_t row = 0; row < count_; ++row) h.logsumexp(first_ + row, 0) = logsumexp[row];
    FinishTransposed({.m = count_, .n = h.features, .c = h.out.From(first_, 0)}, sums_.data, width);
  }

 private:
  OnlineSoftmax softmax_[kPanelVectors];
  int64_t first_ = 0;
  int64_t count_ = 0;
  Matrix<float> queries_;
  Matrix<float> sums_;
};

// A block of keys or values: copied to `buffer` as dense floats, or else in place.
Matrix<const float> BlockOf(const Factor& rows, int64_t count, int64_t features, bool copy,
                            float* buffer) {
  if (!copy) return rows.As<float>();
  const int64_t stride = PanelStride(features);
  WithElementType(rows,
                  [&](auto from) HWY_ATTR { CopyRows(from, count, features, buffer, stride); });
  return {buffer, stride, 1};
}

// Each block of keys and values serves all the panels while it is in the cache.
void AttendByPanels(const Head<float>& h, bool copy, float* workspace) {
  const int64_t block_floats = kKeyBlock * PanelStride(h.features);
  QueryPanel panels[kMaxQueryRun / kPanelWidth];
  QueryPanel* end = panels;
  for (int64_t row = 0, count = 0; row < h.queries; row += count) {
    count = NextPanelCols(h.queries - row);
    (end++)->Start(h, row, count, workspace + 2 * (block_floats + row * h.features));
  }
  const int64_t visible = h.VisibleKeys();
  for (int64_t first = 0; first < visible; first += kKeyBlock) {
    const int64_t keys = std::min(kKeyBlock, visible - first);
    const auto key = BlockOf(h.key.From(first, 0), keys, h.features, copy, workspace);
    const auto value =
        BlockOf(h.value.From(first, 0), keys, h.features, copy, workspace + block_floats);
    for (QueryPanel* panel = panels; panel != end; ++panel) panel->Absorb(h, first, key, value);
  }
  for (const QueryPanel* panel = panels; panel != end; ++panel) panel->Finish(h);
}

// For at most kMaxSkinnyRows queries, as in decoding. Streams the keys, and then the values.
void AttendByDots(const Head<float>& h, float* workspace) {
  const int64_t keys = h.VisibleKeys();
  const Matrix<float> scores = {workspace, PanelStride(keys), 1};
  const FloatKernels& kernels = FloatKernels::Best();
  kernels.dots({h.queries, keys, h.features, Factor::Of(h.query), h.key.Transposed(), scores,
                h.mask, h.scale});
  for (int64_t row = 0; row < h.queries; ++row) {
    float* const weights = &scores(row, 0);
    std::fill(weights + h.KeysVisibleTo(row), weights + scores.row_stride, kMinusInfinity);
    const RowTotal total = WeighRow(weights, scores.row_stride);
    ScaleVectors(weights, VectorsFor(keys), kLanes, hn::Set(kFloats, 1 / total.weight));
    h.logsumexp(row, 0) = total.logsumexp;
  }
  kernels.scaled_rows({h.queries, h.features, keys, Factor::Of(scores.ReadOnly()), h.value, h.out});
}

}  // namespace

void AttendFloat32(const Head<float>& head, HeadKernel kernel, float* workspace) {
  int64_t row = 0;
  if (kernel != HeadKernel::kDots) {
    // A last vector pays off once it is more than a quarter full.
    const int64_t spare = head.queries % kLanes;
    row = head.queries > kLanes && spare * 4 <= kLanes ? head.queries - spare : head.queries;
    AttendByPanels(head.Queries(0, row), kernel == HeadKernel::kCopiedPanels, workspace);
  }
  for (; row < head.queries; row += kMaxSkinnyRows) {
    AttendByDots(head.Queries(row, std::min(kMaxSkinnyRows, head.queries - row)), workspace);
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(AttendFloat32);

int64_t AttentionWorkspaceSize(int64_t queries, int64_t keys, int64_t features) {
  const auto padded = [](int64_t count) { return (count + 15) / 16 * 16; };
  // A few queries' scores; or a block of keys, one of values, and two columns for each query.
  return std::max(kMaxSkinnyRows * padded(keys),
                  2 * (kKeyBlock + padded(queries)) * padded(features));
}

void Attend(const Head<float>& head, HeadKernel kernel, float* workspace) {
  HWY_DYNAMIC_DISPATCH(AttendFloat32)(head, kernel, workspace);
}

}  // namespace aoti::shim::cpu
#endif
