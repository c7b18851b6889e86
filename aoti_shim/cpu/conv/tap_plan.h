// Sorts a convolution's output pixels by which of its taps meet the image, so that no padding is
// ever read or written. A transposed convolution differs only in which taps those are.
#pragma once

#include <array>
#include <cstdint>

#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/cpu/conv/kernels/problem.h"
#include "aoti_shim/cpu/packed/plain_product.h"

namespace aoti::shim::cpu {

class AxisPlan {
 public:
  // Output positions, phases() apart, that meet the same taps.
  struct Span {
    int64_t first;
    int64_t end;
    int64_t input;  // What the first tap meets at the first position.
    int64_t first_tap;
    int64_t taps;
  };

  AxisPlan(const ConvAxis& axis, bool transposed);

  int64_t phases() const { return transposed_ ? axis_.stride : 1; }
  // How the input moves from one position of a span to the next.
  int64_t input_per_position() const { return transposed_ ? 1 : axis_.stride; }
  // How the tap and the input move from one of a span's taps to the next.
  int64_t tap_step() const { return tap_step_; }
  int64_t input_per_tap() const;

  const Span* begin() const { return spans_.data(); }
  const Span* end() const { return spans_.data() + count_; }

 private:
  // The taps that could meet the image at a position. Both ends move one way as that grows.
  IndexRange Reach(int64_t position) const;
  void AddSpan(int64_t first, int64_t end);

  ConvAxis axis_;
  bool transposed_;
  int64_t tap_step_;
  Scratch<Span> spans_;
  int64_t count_ = 0;
};

class TapPlan {
 public:
  // The input is dense and channels-last.
  TapPlan(const std::array<ConvAxis, 3>& axes, bool transposed, int64_t pixel_bytes);

  TapSteps steps() const;
  // So that each phase of a transposed convolution still has several tiles in a block.
  int64_t block_rows() const;

  // A BlockPlanner.
  int64_t Plan(IndexRange pixels, TileRow* rows, RowClass* classes) const;

 private:
  static constexpr int64_t kMaxBlockRows = 4 * kBlockRows;

  // A position along one of the two outer axes.
  struct Place {
    const AxisPlan::Span* span;
    int64_t input;
  };

  std::array<ConvAxis, 3> axes_;
  std::array<AxisPlan, 3> plans_;
  std::array<int64_t, 3> input_bytes_;  // Between neighbours along each axis.
  Scratch<Place> places_;               // Those of the first axis, and then of the second.
};

}  // namespace aoti::shim::cpu
