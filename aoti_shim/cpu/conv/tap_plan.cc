#include "aoti_shim/cpu/conv/tap_plan.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace aoti::shim::cpu {
namespace {

// No more spans than this: within a phase, each end of the reach passes each tap once.
int64_t MostSpans(const ConvAxis& axis, bool transposed) {
  const int64_t phases = transposed ? std::min(axis.stride, axis.output) : 1;
  return phases * std::min(CeilDiv(axis.output, phases), 2 * axis.kernel + 1);
}

}  // namespace

AxisPlan::AxisPlan(const ConvAxis& axis, bool transposed)
    : axis_(axis),
      transposed_(transposed),
      tap_step_(transposed ? axis.stride / std::gcd(axis.stride, axis.dilation) : 1),
      spans_(MostSpans(axis, transposed)) {
  for (int64_t phase = 0; phase < std::min(phases(), axis.output); ++phase) {
    const int64_t positions = CeilDiv(axis.output - phase, phases());
    for (int64_t i = 0; i < positions;) {
      const int64_t first = phase + i * phases();
      const IndexRange reach = Reach(first);
      const auto rest = std::views::iota(i, positions);
      i += std::ranges::partition_point(
               rest, [&](int64_t j) { return Reach(phase + j * phases()) == reach; }) -
           rest.begin();
      AddSpan(first, phase + (i - 1) * phases() + 1);
    }
  }
}

int64_t AxisPlan::input_per_tap() const {
  return transposed_ ? -axis_.dilation * tap_step_ / axis_.stride : axis_.dilation;
}

IndexRange AxisPlan::Reach(int64_t position) const {
  // Tap k meets the image where low <= k * dilation < high.
  const int64_t low = transposed_ ? position + axis_.padding - (axis_.input - 1) * axis_.stride
                                  : axis_.padding - position * axis_.stride;
  const int64_t high = transposed_ ? position + axis_.padding + 1 : low + axis_.input;
  const auto tap_at = [&](int64_t offset) {
    return std::min(CeilDiv(std::max<int64_t>(offset, 0), axis_.dilation), axis_.kernel);
  };
  return {tap_at(low), tap_at(high)};
}

void AxisPlan::AddSpan(int64_t first, int64_t end) {
  auto [tap, last] = Reach(first);
  const auto offset = [&] { return first + axis_.padding - tap * axis_.dilation; };
  while (transposed_ && tap < last && offset() % axis_.stride != 0) ++tap;
  const int64_t input = transposed_ ? offset() / axis_.stride
                                    : first * axis_.stride - axis_.padding + tap * axis_.dilation;
  Span span = {first, end};
  if (tap < last) span = {first, end, input, tap, CeilDiv(last - tap, tap_step_)};
  spans_[count_++] = span;
}

TapPlan::TapPlan(const std::array<ConvAxis, 3>& axes, bool transposed, int64_t pixel_bytes)
    : axes_(axes),
      plans_{{{axes[0], transposed}, {axes[1], transposed}, {axes[2], transposed}}},
      input_bytes_{pixel_bytes * axes[2].input * axes[1].input, pixel_bytes * axes[2].input,
                   pixel_bytes},
      places_(axes[0].output + axes[1].output) {
  for (const int axis : {0, 1}) {
    const AxisPlan& plan = plans_[axis];
    Place* const places = places_.data() + axis * axes[0].output;
    for (const AxisPlan::Span& span : plan) {
      int64_t input = span.input;
      for (int64_t at = span.first; at < span.end; at += plan.phases()) {
        places[at] = {&span, input};
        if (span.taps > 0) input += plan.input_per_position();
      }
    }
  }
}

TapSteps TapPlan::steps() const {
  TapSteps steps;
  int64_t taps = 1;
  for (int axis = 2; axis >= 0; taps *= axes_[axis--].kernel) {
    // A step that is longer than the image is never taken.
    const int64_t input = axes_[axis].input;
    steps.input_bytes[axis] =
        std::clamp(plans_[axis].input_per_tap(), -input, input) * input_bytes_[axis];
    steps.taps[axis] = std::min(plans_[axis].tap_step(), axes_[axis].kernel) * taps;
    steps.reach +=
        std::clamp<int64_t>((axes_[axis].kernel - 1) * plans_[axis].input_per_tap(), 0, input) *
        input_bytes_[axis];
  }
  return steps;
}

int64_t TapPlan::block_rows() const {
  return std::min(kMaxBlockRows, plans_[2].phases() * kBlockRows);
}

int64_t TapPlan::Plan(IndexRange pixels, TileRow* rows, RowClass* classes) const {
  // The block's part of one line of the output.
  struct Line {
    const AxisPlan::Span* z;
    const AxisPlan::Span* y;
    int64_t input;
    int64_t slot;   // Of position 0.
    int64_t begin;  // The positions that are in the block.
    int64_t end;
  };
  const auto& [z, y, x] = axes_;
  std::array<Line, kMaxBlockRows> lines;
  Line* lines_end = lines.data();
  for (int64_t line = pixels.begin / x.output; line * x.output < pixels.end; ++line) {
    const int64_t plane = line / y.output;
    const Place depth = places_[plane % z.output];
    const Place height = places_[z.output + line % y.output];
    const int64_t start = line * x.output;
    *lines_end++ = {depth.span,
                    height.span,
                    (plane / z.output * z.input + depth.input) * input_bytes_[0] +
                        height.input * input_bytes_[1],
                    start - pixels.begin,
                    std::max<int64_t>(pixels.begin - start, 0),
                    std::min(pixels.end - start, x.output)};
  }

  const int64_t phases = plans_[2].phases();
  RowClass* next = classes;
  for (Line* first = lines.data(); first != lines_end;) {
    const Line like = *first;
    Line* const last = std::partition(
        first, lines_end, [&](const Line& line) { return line.z == like.z && line.y == like.y; });
    for (const AxisPlan::Span& span : plans_[2]) {
      const int64_t step = span.taps > 0 && span.end - span.first > 1
                               ? plans_[2].input_per_position() * input_bytes_[2]
                               : 0;
      const TileRow* const before = rows;
      for (const Line* line = first; line != last; ++line) {
        const int64_t early = line->begin - span.first;
        const int64_t skipped = early > 0 ? CeilDiv(early, phases) : 0;
        int64_t input = line->input + span.input * input_bytes_[2] + skipped * step;
        const int64_t end = std::min(span.end, line->end);
        for (int64_t at = span.first + skipped * phases; at < end; at += phases, input += step) {
          *rows++ = {input, static_cast<int32_t>(line->slot + at)};
        }
      }
      if (rows == before) continue;
      *next++ = {rows - before,
                 (like.z->first_tap * y.kernel + like.y->first_tap) * x.kernel + span.first_tap,
                 {like.z->taps, like.y->taps, span.taps}};
    }
    first = last;
  }
  return next - classes;
}

}  // namespace aoti::shim::cpu
