#include "aoti_shim/cpu/shape/pad.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/host_copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// The padding of one dimension.
struct Edges {
  Edges(const Tensor& self, IntSpan pad, int64_t pair)
      : axis(self.rank() - 1 - pair),
        size(self.size(axis)),
        before(pad[2 * pair]),
        after(pad[2 * pair + 1]) {
    constexpr int64_t kLimit = INT64_MAX / 4;  // Keeps the sums below from overflowing.
    Require(std::min(before, after) > -kLimit && std::max(before, after) < kLimit && padded() >= 0,
            "padding ", pad, " is out of range for ", self);
  }

  int64_t padded() const { return before + size + after; }
  // The input elements that survive cropping, and where they go.
  int64_t kept() const { return size + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0); }
  int64_t source_start() const { return std::max<int64_t>(-before, 0); }
  int64_t result_start() const { return std::max<int64_t>(before, 0); }

  int64_t axis;
  int64_t size;
  int64_t before;
  int64_t after;
};

// A mode that pads with the input's own elements.
struct RepeatMode {
  std::string_view name;
  bool (*accepts)(const Edges&);
  int64_t (*source_of)(const Edges&, int64_t position);
  bool keeps_format;
};

constexpr RepeatMode kRepeatModes[] = {
    {"reflect",
     [](const Edges& e) { return std::max(e.before, e.after) < e.size && e.padded() > 0; },
     [](const Edges& e, int64_t i) {
       return e.size - 1 - std::abs(e.size - 1 - std::abs(i - e.before));
     },
     true},
    {"replicate", [](const Edges& e) { return e.size > 0 && e.padded() > 0; },
     [](const Edges& e, int64_t i) { return std::clamp<int64_t>(i - e.before, 0, e.size - 1); },
     true},
    {"circular", [](const Edges& e) { return std::max(e.before, e.after) <= e.kept(); },
     [](const Edges& e, int64_t i) {
       return e.source_start() + (i - e.result_start() + e.kept()) % e.kept();
     },
     false},
};

Tensor PadWithConstant(const Tensor& self, IntSpan pad, int64_t pairs, Number value) {
  Tensor source = self;
  Dims sizes = self.sizes();
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const Edges edges(self, pad, pair);
    source = Narrow(source, edges.axis, edges.source_start(), edges.kept());
    sizes[edges.axis] = edges.padded();
  }
  if (source.sizes() == IntSpan(sizes)) return Clone(source);

  Tensor result = Tensor::Empty(self.dtype(), sizes, self.suggest_memory_format(), self.device());
  Copy(result, value.ToTensor(self.dtype()));
  Tensor interior = result;
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const Edges edges(self, pad, pair);
    interior = Narrow(interior, edges.axis, edges.result_start(), edges.kept());
  }
  Copy(interior, source);
  return result;
}

// Results from `to` on, whose inputs start at `from` and lie `step` apart: 1, 0 or -1.
struct Run {
  int64_t from;
  int64_t to;
  int64_t length;
  int64_t step;
};

std::vector<Run> RunsOf(const Edges& edges, const RepeatMode& mode) {
  std::vector<Run> runs;
  for (int64_t to = 0; to < edges.padded(); to += runs.back().length) {
    const int64_t from = mode.source_of(edges, to);
    if (to == edges.result_start() && edges.kept() > 0) {
      runs.push_back({from, to, edges.kept(), 1});
      continue;
    }
    const int64_t end =
        to < edges.result_start() ? std::min(edges.result_start(), edges.padded()) : edges.padded();
    Run run = {from, to, 1,
               to + 1 < end ? std::clamp<int64_t>(mode.source_of(edges, to + 1) - from, -1, 1) : 1};
    while (to + run.length < end &&
           mode.source_of(edges, to + run.length) == from + run.length * run.step)
      ++run.length;
    runs.push_back(run);
  }
  return runs;
}

// Copies each combination of the runs along the last dimensions, the last of which comes first.
void CopyRuns(const Tensor& result, const Tensor& source, std::span<const std::vector<Run>> runs) {
  if (runs.empty()) return CopyOnHost(result, source);
  const int64_t axis = source.rank() - std::ssize(runs);
  for (const Run& run : runs.back()) {
    Dims sizes = source.sizes();
    Dims strides = source.strides();
    sizes[axis] = run.length;
    strides[axis] *= run.step;  // It may run backward, which a copy on the host can follow.
    CopyRuns(Narrow(result, axis, run.to, run.length),
             source.AsStrided(sizes, strides, source.offset() + run.from * source.stride(axis)),
             runs.first(runs.size() - 1));
  }
}

Tensor PadWithRepeats(const Tensor& self, IntSpan pad, int64_t pairs, const RepeatMode& mode) {
  const int64_t leading = self.rank() - pairs;
  Require(pairs >= 1 && pairs <= 3 && (leading == 1 || leading == 2), mode.name,
          " padding takes 1 to 3 dimensions that follow 1 or 2 others, got ", pad, " for ", self);
  Dims sizes = self.sizes();
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const Edges edges(self, pad, pair);
    Require(mode.accepts(edges), mode.name, " padding ", pad, " does not fit dimension ",
            edges.axis, " of ", self);
    sizes[edges.axis] = edges.padded();
  }
  Tensor result =
      Tensor::Empty(self.dtype(), sizes,
                    mode.keeps_format ? self.suggest_memory_format() : MemoryFormat::kContiguous);
  if (result.numel() == 0) return result;
  std::vector<std::vector<Run>> runs;
  runs.reserve(pairs);
  for (int64_t pair = 0; pair < pairs; ++pair) runs.push_back(RunsOf(Edges(self, pad, pair), mode));
  // The edges are too small for threads to share, so each takes whole images.
  ParallelFor(0, self.size(0), CeilDiv(kElementGrain * self.size(0), result.numel()),
              [&](int64_t first, int64_t last) {
                CopyRuns(Narrow(result, 0, first, last - first),
                         Narrow(self, 0, first, last - first), runs);
              });
  return result;
}

int64_t CountPairs(const Tensor& self, IntSpan pad) {
  const auto pairs = static_cast<int64_t>(pad.size() / 2);
  Require(pad.size() % 2 == 0 && pairs <= self.rank(),
          "expected two counts for each padded dimension of ", self, ", got ", pad);
  return pairs;
}

}  // namespace

Tensor Pad(const Tensor& self, IntSpan pad, std::string_view mode, std::optional<double> value) {
  const int64_t pairs = CountPairs(self, pad);
  if (mode == "constant") return PadWithConstant(self, pad, pairs, value.value_or(0));
  const RepeatMode* found = std::ranges::find(kRepeatModes, mode, &RepeatMode::name);
  Require(found != std::end(kRepeatModes),
          "expected the mode constant, reflect, replicate or circular, got \"", mode, "\"");
  Require(value.value_or(0) == 0, mode, " padding takes no value");
  return PadWithRepeats(self, pad, pairs, *found);
}

Tensor ConstantPad(const Tensor& self, IntSpan pad, Number value) {
  return PadWithConstant(self, pad, CountPairs(self, pad), value);
}

Tensor ReplicationPadBackward(const Tensor& grad, const Tensor& self, IntSpan pad) {
  const int64_t pairs = CountPairs(self, pad);
  const RepeatMode& mode = *std::ranges::find(kRepeatModes, "replicate", &RepeatMode::name);
  Dims sizes = self.sizes();
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const Edges edges(self, pad, pair);
    Require(mode.accepts(edges), "padding ", pad, " does not fit ", self);
    sizes[edges.axis] = edges.padded();
  }
  CheckGradient(grad, self.dtype(), sizes);
  Tensor result = Widened(grad);
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const Edges edges(self, pad, pair);
    const Tensor padded = result;
    sizes[edges.axis] = edges.size;
    result = Zeros(padded.dtype(), sizes);
    for (const Run& run : RunsOf(edges, mode)) {
      Tensor terms = Narrow(padded, edges.axis, run.to, run.length);
      if (run.step == 0) terms = Sum(terms, IntSpan{edges.axis}, true, std::nullopt);
      const Tensor sums = Narrow(result, edges.axis, run.from, terms.size(edges.axis));
      Copy(sums, Add(sums, terms, 1));
    }
  }
  return Cast(result, self.dtype());
}

}  // namespace aoti::shim::cpu
