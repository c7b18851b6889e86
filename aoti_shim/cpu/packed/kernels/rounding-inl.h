// Rounds a panel of float32 weights to fewer bits. Each lane rounds one output's weights.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_PACKED_KERNELS_ROUNDING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_PACKED_KERNELS_ROUNDING_INL_H_
#undef AOTI_SHIM_CPU_PACKED_KERNELS_ROUNDING_INL_H_
#else
#define AOTI_SHIM_CPU_PACKED_KERNELS_ROUNDING_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <limits>

#include "aoti_shim/cpu/packed/kernels/elements-inl.h"
#include "aoti_shim/cpu/packed/kernels/packing.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE::packed {

HWY_INLINE Vector All(float value) { return hn::Set(kFloats, value); }

HWY_INLINE Vector WeightAt(PanelRows panel, int64_t row, int64_t col) {
  return hn::BitCast(kFloats, hn::Load(kWords, panel.From(row).words + col));
}

HWY_INLINE Vector NearestBFloat16(Vector x) {
  return hn::PromoteTo(kFloats, hn::DemoteTo(hn::Rebind<hwy::bfloat16_t, Floats>(), x));
}

// A word of two bfloat16.
HWY_INLINE Words Paired(Vector low, Vector high) {
  return hn::Or(hn::ShiftRight<16>(hn::BitCast(kWords, NearestBFloat16(low))),
                hn::BitCast(kWords, NearestBFloat16(high)));
}

// Of a step between levels. It is 0 for one too small to have any.
HWY_INLINE Vector Reciprocal(Vector step) {
  return hn::IfThenElseZero(hn::Gt(step, All(std::numeric_limits<float>::min())),
                            hn::Div(All(1), step));
}

struct Range {
  HWY_INLINE Range(PanelRows panel, int64_t rows, int64_t col)
      : low(WeightAt(panel, 0, col)), high(low), poison(hn::Zero(kFloats)) {
    for (int64_t row = 0; row < rows; ++row) {
      const Vector x = WeightAt(panel, row, col);
      low = hn::Min(low, x);
      high = hn::Max(high, x);
      poison = hn::Add(poison, hn::Sub(x, x));
    }
  }

  Vector low;
  Vector high;
  Vector poison;  // NaN if any weight is not finite, and otherwise 0.
};

inline void RoundToBFloat16(PanelRows from, int64_t depth, PanelRows to) {
  for (int64_t row = 0; row < depth; row += 2, to = to.From(1)) {
    for (int64_t col = 0; col < to.width; col += kLanes) {
      hn::Store(Paired(WeightAt(from, row, col), WeightAt(from, row + 1, col)), kWords,
                to.words + col);
    }
  }
}

inline void RoundToInt8(PanelRows from, int64_t depth, PanelRows to, float* scales) {
  for (int64_t col = 0; col < to.width; col += kLanes) {
    const Range range(from, depth, col);
    const Vector scale = hn::Div(hn::Max(range.high, hn::Neg(range.low)), All(127));
    hn::StoreU(hn::Add(scale, range.poison), kFloats, scales + col);
    const Vector factor = Reciprocal(scale);
    for (int64_t row = 0; row < depth; row += 4) {
      Words word = hn::Zero(kWords);
      AOTI_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Vector level = hn::MulAdd(WeightAt(from, row + i, col), factor, All(kRounder));
        const Words byte = hn::And(hn::BitCast(kWords, level), hn::Set(kWords, 0xFF));
        word = hn::Or(word, hn::ShiftLeftSame(byte, 8 * i));
      }
      hn::Store(word, kWords, to.From(row / 4).words + col);
    }
  }
}

// The sixteen values that a group's weights can take, of which `zero` is level 8.
struct Grid {
  HWY_INLINE Grid(Vector step, Vector middle)
      : scale(NearestBFloat16(step)), zero(NearestBFloat16(middle)), factor(Reciprocal(scale)) {}

  // The nearest level, less 8.
  HWY_INLINE Vector Level(Vector x) const {
    const Vector level = hn::Min(hn::Max(hn::Mul(hn::Sub(x, zero), factor), All(-8)), All(7));
    return hn::Sub(hn::Add(level, All(kRounder)), All(kRounder));
  }

  Vector scale;
  Vector zero;
  Vector factor;
};

// Starts with the grid that spans the weights, and then fits one to their levels by least squares,
// again and again. That gives up a little on the extremes for a finer step among the rest.
HWY_INLINE Grid FitGrid(PanelRows from, int64_t count, int64_t col, const Range& range) {
  constexpr int kFits = 4;
  const Vector step = hn::Sub(hn::Div(range.high, All(15)), hn::Div(range.low, All(15)));
  Grid grid(step, hn::MulAdd(step, All(8), range.low));
  const Vector share = All(1 / static_cast<float>(count));
  for (int fit = 0; fit < kFits; ++fit) {
    // Means of the levels, their squares, the errors, and the errors times the levels.
    Vector q = hn::Zero(kFloats);
    Vector qq = q;
    Vector e = q;
    Vector qe = q;
    for (int64_t row = 0; row < count; ++row) {
      const Vector x = WeightAt(from, row, col);
      const Vector level = grid.Level(x);
      const Vector error = hn::Sub(x, hn::MulAdd(level, grid.scale, grid.zero));
      const Vector weighted = hn::Mul(level, share);
      q = hn::Add(q, weighted);
      qq = hn::MulAdd(weighted, level, qq);
      e = hn::MulAdd(error, share, e);
      qe = hn::MulAdd(weighted, error, qe);
    }
    const Vector variance = hn::NegMulAdd(q, q, qq);
    const Vector slope = hn::IfThenElseZero(hn::Gt(variance, All(0.01F)),
                                            hn::Div(hn::NegMulAdd(q, e, qe), variance));
    grid = Grid(hn::Add(grid.scale, slope), hn::Add(grid.zero, hn::NegMulAdd(slope, q, e)));
  }
  return grid;
}

[[gnu::flatten]] inline void RoundToInt4(PanelRows from, int64_t count, int64_t depth,
                                         PanelRows to) {
  for (int64_t col = 0; col < to.width; col += kLanes) {
    const Range range(from, count, col);
    const Grid grid = FitGrid(from, count, col, range);
    hn::Store(Paired(hn::Add(grid.scale, range.poison), grid.zero), kWords, to.words + col);
    for (int64_t row = 0; row < depth; row += 8) {
      Words word = hn::Zero(kWords);
      AOTI_UNROLL
      for (int64_t i = 0; i < 8; ++i) {
        const Vector level = hn::Add(grid.Level(WeightAt(from, row + i, col)), All(kRounder + 8));
        const Words nibble = hn::And(hn::BitCast(kWords, level), hn::Set(kWords, 0xF));
        word = hn::Or(word, hn::ShiftLeftSame(nibble, Int4Shift(i)));
      }
      hn::Store(word, kWords, to.From(1 + row / 8).words + col);
    }
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE::packed
HWY_AFTER_NAMESPACE();

#endif
