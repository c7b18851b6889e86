#include "formats/bounds/least_sizes.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "formats/bounds/probe.h"

namespace aoti::formats::bounds {
namespace {

// Inductor writes an outer product as a kernel if its operands have at most so many elements, and
// otherwise calls the operator. It records that choice as a bound, yet the operator takes any size.
constexpr double kSmallOuterProduct = 32;
// Likewise, it adds up a longer sum than this in chunks.
constexpr double kShortSum = 4096;

// The lengths of the two vectors of each outer product that is left to the operator.
std::vector<std::pair<Term, Term>> OuterProducts(const Trace& trace) {
  std::vector<std::pair<Term, Term>> products;
  for (const Step& step : trace.steps) {
    if (step.name != "aoti_torch_cpu_mm_out" || step.operands.size() != 3) continue;
    const std::optional<Layout>& left = trace.tensors[step.operands[1].tensor].layout;
    const std::optional<Layout>& right = trace.tensors[step.operands[2].tensor].layout;
    if (!left || !right || left->sizes.size() != 2 || right->sizes.size() != 2) continue;
    const Node& depth = trace.terms[left->sizes[1]];
    if (depth.op == Op::kConstant && depth.value == 1) {
      products.emplace_back(left->sizes[0], right->sizes[1]);
    }
  }
  return products;
}

// PyTorch also takes each size that it computes, such as n / 4, to be 2 or more. This counts the
// sizes that are less, and the outer products and sums that are small.
size_t CountSmall(const Trace& trace, std::span<const std::pair<Term, Term>> products,
                  const Probe& probe) {
  const auto value = [&](Term term) { return probe.ValueOf(term).value_or(INFINITY); };
  size_t count = 0;
  for (const auto [left, right] : products) {
    if (value(left) + value(right) <= kSmallOuterProduct) ++count;
  }
  count +=
      std::ranges::count_if(trace.long_sums, [&](Term sum) { return value(sum) <= kShortSum; });
  for (const TracedTensor& tensor : trace.tensors) {
    if (!tensor.layout) continue;
    count +=
        std::ranges::count_if(tensor.layout->sizes, [&](Term size) { return value(size) < 2; });
  }
  return count;
}

// From "mask >= past + new", it concludes that the mask is at least 4 long. This tells whether some
// size of other symbols equals the symbol's least value when they are 2, and falls below it with
// them.
bool FollowsFromOthers(const Trace& trace, const Signature& signature, size_t symbol) {
  std::vector<int64_t> symbols = signature.ExampleSymbols();
  const auto least = static_cast<double>(symbols[symbol]);
  const Probe at_least(trace, signature, symbols);
  std::ranges::replace(symbols, 2, 1);
  const Probe at_ones(trace, signature, symbols);
  const auto follows = [&](Term size) {
    return at_least.ValueOf(size) == least && at_ones.ValueOf(size).value_or(least) < least;
  };
  return std::ranges::any_of(trace.tensors, [&](const TracedTensor& tensor) {
    return tensor.layout && std::ranges::any_of(tensor.layout->sizes, follows);
  });
}

// For each symbol, whether one of those habits explains its minimum.
std::vector<bool> FindIdleBounds(const Trace& trace, const Signature& signature) {
  const auto products = OuterProducts(trace);
  std::vector<int64_t> least = signature.ExampleSymbols();
  const auto count_small = [&] {
    return CountSmall(trace, products, Probe(trace, signature, least));
  };
  std::vector<bool> is_idle(least.size());
  for (size_t s = 0; s < least.size(); ++s) {
    if (least[s] <= 2) continue;
    const size_t at_least = count_small();
    --least[s];
    is_idle[s] = count_small() > at_least || FollowsFromOthers(trace, signature, s);
    ++least[s];
  }
  return is_idle;
}

}  // namespace

void LowerMinimums(const Trace& trace, const Signature& signature, int64_t floor,
                   std::span<InputSpec> inputs) {
  const std::vector<bool> is_idle = FindIdleBounds(trace, signature);
  const std::vector<int64_t> twos(signature.num_symbols(), 2);
  const std::vector<int64_t> floors(signature.num_symbols(), floor);
  for (InputSpec& input : inputs) {
    for (DimSpec& dim : input.dims) {
      if (dim.size && dim.size->AsConstant()) continue;
      // The bounds of any other size only follow from those of its symbols.
      int64_t least = floor;
      if (const auto linear = dim.size ? dim.size->AsLinear() : std::nullopt) {
        if (dim.min > dim.size->Evaluate(twos).value_or(0) && !is_idle[linear->symbol]) continue;
        if (linear->scale > 0)
          least = std::max(floor, dim.size->Evaluate(floors).value_or(dim.min));
      }
      dim.min = std::min(dim.min, least);
    }
  }
}

}  // namespace aoti::formats::bounds
