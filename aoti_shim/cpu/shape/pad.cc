#include "aoti_shim/cpu/shape/pad.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/index_select.h"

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

Tensor PadWithConstant(const Tensor& self, IntSpan pad, int64_t pairs, double value) {
  Tensor source = self;
  Dims sizes = self.sizes();
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const Edges edges(self, pad, pair);
    source = Narrow(source, edges.axis, edges.source_start(), edges.kept());
    sizes[edges.axis] = edges.padded();
  }
  if (source.sizes() == IntSpan(sizes)) return Clone(source);

  Tensor result = Tensor::Empty(self.dtype(), sizes, self.suggest_memory_format(), self.device());
  Copy(result, Number(value).ToTensor(self.dtype()));
  Tensor interior = result;
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const Edges edges(self, pad, pair);
    interior = Narrow(interior, edges.axis, edges.result_start(), edges.kept());
  }
  Copy(interior, source);
  return result;
}

Tensor PadWithRepeats(const Tensor& self, IntSpan pad, int64_t pairs, const RepeatMode& mode) {
  const int64_t leading = self.rank() - pairs;
  Require(pairs >= 1 && pairs <= 3 && (leading == 1 || leading == 2), mode.name,
          " padding takes 1 to 3 dimensions that follow 1 or 2 others, got ", pad, " for ", self);
  Tensor result = self;
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const Edges edges(self, pad, pair);
    Require(mode.accepts(edges), mode.name, " padding ", pad, " does not fit dimension ",
            edges.axis, " of ", self);
    const Tensor index = Tensor::Empty(DType::kInt64, {edges.padded()});
    for (int64_t i = 0; i < edges.padded(); ++i)
      index.data<int64_t>()[i] = mode.source_of(edges, i);
    result = IndexSelect(result, edges.axis, index);
  }
  const MemoryFormat format = self.suggest_memory_format();
  return mode.keeps_format && format != MemoryFormat::kContiguous ? Clone(result, format) : result;
}

}  // namespace

Tensor Pad(const Tensor& self, IntSpan pad, std::string_view mode, std::optional<double> value) {
  const auto pairs = static_cast<int64_t>(pad.size() / 2);
  Require(pad.size() % 2 == 0 && pairs <= self.rank(),
          "expected two counts for each padded dimension of ", self, ", got ", pad);
  if (mode == "constant") return PadWithConstant(self, pad, pairs, value.value_or(0));
  const RepeatMode* found = std::ranges::find(kRepeatModes, mode, &RepeatMode::name);
  Require(found != std::end(kRepeatModes),
          "expected the mode constant, reflect, replicate or circular, got \"", mode, "\"");
  Require(value.value_or(0) == 0, mode, " padding takes no value");
  return PadWithRepeats(self, pad, pairs, *found);
}

}  // namespace aoti::shim::cpu
