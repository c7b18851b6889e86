#include "formats/bounds/input_layouts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>
#include <string_view>
#include <utility>

#include "formats/bounds/probe.h"

namespace aoti::formats::bounds {
namespace {

// Every order of so many dimensions is tried.
constexpr size_t kMaxUnstated = 6;

constexpr auto kPermuting = std::to_array<std::string_view>(
    {"einsum", "movedim", "moveaxis", "permute", "swapaxes", "swapdims", "transpose"});

using Dims = std::vector<size_t>;

// Those whose order is unknown. It is empty unless there are several.
Dims UnstatedDims(const InputSpec& input) {
  Dims dims;
  for (size_t d = 0; input.nesting.empty() && d < input.dims.size(); ++d) {
    if (!input.dims[d].stride && input.dims[d].max > 1) dims.push_back(d);
  }
  return dims.size() > 1 ? dims : Dims();
}

// A comment lists the operators that the user called, and then those that they were lowered to.
bool Permutes(const Step& step) {
  Step called{.origins = step.origins.substr(0, step.origins.find(']'))};
  return called.StemsFrom(kPermuting);
}

// What the code shows of one input.
struct Evidence {
  std::vector<Term> steps;           // Distances that it moves by.
  std::vector<TensorId> companions;  // The other tensors of the kernels that read it.
  bool is_permuted = false;
};

void Gather(Trace& trace, std::span<const Dims> unstated, std::span<Evidence> evidence) {
  const auto is_open = [&](TensorId id) { return id < unstated.size() && !unstated[id].empty(); };
  for (const Step& step : trace.steps) {
    for (const Access& access : step.accesses) {
      if (!is_open(access.tensor) || !access.index) continue;
      std::vector<Term>& steps = evidence[access.tensor].steps;
      const Sum sum = trace.terms.Collect(*access.index);
      steps.insert(steps.end(), sum.fixed.begin(), sum.fixed.end());
      for (const auto [factor, atom] : sum.moving) steps.push_back(factor);
    }
    for (const Operand& operand : step.operands) {
      // An operator takes any strides.
      if (!is_open(operand.tensor) || step.kind == Step::Kind::kOperator) continue;
      evidence[operand.tensor].is_permuted |= Permutes(step);
      for (const Operand& other : step.operands) {
        if (!is_open(other.tensor)) evidence[operand.tensor].companions.push_back(other.tensor);
      }
    }
  }
}

// Compares layouts by their numbers at sample sizes.
class Judge {
 public:
  Judge(const Trace& trace, const Signature& signature)
      : trace_(trace),
        symbols_(PrimeSymbols(signature.num_symbols())),
        sample_(signature.SampleAt(symbols_)),
        values_(Probe(trace, signature, symbols_).Values()) {}

  // The orders of `dims` that fit the evidence best. The usual one is first, if it is among them.
  std::vector<Dims> Best(InputSpec input, size_t index, Dims dims, const Evidence& evidence) const {
    std::set<double> steps;
    for (const double step : Numbers(evidence.steps)) {
      if (!std::isnan(step)) steps.insert(std::abs(step));
    }
    const std::vector<int64_t>& sizes = sample_.sizes[index];
    std::vector<int64_t> strides(sizes.size());
    std::vector<Dims> best;
    std::pair<size_t, size_t> best_score;
    do {
      input.nesting = dims;
      strides = StridesOf(input, sizes, symbols_);
      std::pair<size_t, size_t> score;
      for (const size_t d : dims) score.first += steps.count(static_cast<double>(strides[d]));
      for (const TensorId other : evidence.companions) {
        score.second = std::max(score.second, SharedStrides(other, sizes, strides));
      }
      if (score > best_score) best.clear();
      if (score >= best_score) best.push_back(dims);
      best_score = std::max(best_score, score);
    } while (std::ranges::next_permutation(dims).found);
    return best;
  }

  // Whether one of the model's own tensors has these sizes of the input in this order.
  bool IsEchoed(size_t index, const Dims& dims) const {
    const auto echoes = [&](const TracedTensor& tensor) {
      if (!tensor.layout) return false;
      const std::vector<double> sizes = Numbers(tensor.layout->sizes);
      const std::vector<double> strides = Numbers(tensor.layout->strides);
      double outer = INFINITY;
      return std::ranges::all_of(dims, [&](size_t d) {
        const auto found = std::ranges::find(sizes, static_cast<double>(sample_.sizes[index][d]));
        return found != sizes.end() && std::exchange(outer, strides[found - sizes.begin()]) >=
                                           strides[found - sizes.begin()];
      });
    };
    return std::ranges::any_of(std::span(trace_.tensors).subspan(sample_.sizes.size()), echoes);
  }

 private:
  std::vector<double> Numbers(std::span<const Term> terms) const {
    std::vector<double> numbers;
    numbers.reserve(terms.size());
    for (const Term term : terms) numbers.push_back(values_[static_cast<size_t>(term)]);
    return numbers;
  }

  // A kernel that goes through tensors as if they were flat takes them all to have one layout.
  size_t SharedStrides(TensorId other, std::span<const int64_t> sizes,
                       std::span<const int64_t> strides) const {
    const std::optional<Layout>& layout = trace_.tensors[other].layout;
    if (!layout) return 0;
    const std::vector<double> its_sizes = Numbers(layout->sizes);
    const std::vector<double> its_strides = Numbers(layout->strides);
    size_t shared = 0;
    for (size_t d = 0; d < sizes.size(); ++d) {
      for (size_t e = 0; e < its_sizes.size(); ++e) {
        const bool is_same = its_sizes[e] == static_cast<double>(sizes[d]) &&
                             its_strides[e] == static_cast<double>(strides[d]);
        // Of equal sizes, that in the same place is the likelier twin.
        if (is_same) shared += d == e ? 3 : 2;
      }
    }
    return shared;
  }

  const Trace& trace_;
  std::vector<int64_t> symbols_;
  Signature::Sample sample_;
  std::vector<double> values_;
};

// Those that are not in the same place in every order.
Dims Undecided(std::span<const Dims> orders) {
  Dims dims;
  for (size_t place = 0; place < orders.front().size(); ++place) {
    const size_t dim = orders.front()[place];
    const auto differs = [&](const Dims& order) { return order[place] != dim; };
    if (std::ranges::any_of(orders, differs)) dims.push_back(dim);
  }
  return dims;
}

Claim ClaimOrderIsMoot(Trace& trace, size_t input, const Dims& dims) {
  Terms& terms = trace.terms;
  const Term one = terms.Constant(1);
  Term long_dims = terms.Constant(0);
  for (const size_t d : dims) {
    long_dims = terms.Add(long_dims, terms.Less(one, trace.tensors[input].layout.value().sizes[d]));
  }
  return {Claim::Kind::kLayout, terms.AtMost(long_dims, one), input};
}

}  // namespace

std::vector<Claim> DeriveLayouts(Trace& trace, const Signature& signature,
                                 std::span<InputSpec> inputs) {
  std::vector<Dims> unstated(inputs.size());
  std::ranges::transform(inputs, unstated.begin(), UnstatedDims);
  if (std::ranges::all_of(unstated, &Dims::empty)) return {};
  std::vector<Evidence> evidence(inputs.size());
  Gather(trace, unstated, evidence);

  const Judge judge(trace, signature);
  std::vector<Dims> open(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (unstated[i].size() > kMaxUnstated) open[i] = unstated[i];
    if (unstated[i].empty() || !open[i].empty()) continue;
    const std::vector<Dims> best = judge.Best(inputs[i], i, unstated[i], evidence[i]);
    inputs[i].nesting = best.front();
    // The code takes such dimensions for one. Unless it has permuted them, they are in order.
    const Dims merged = Undecided(best);
    const bool in_order =
        std::ranges::is_sorted(merged) && (!evidence[i].is_permuted || judge.IsEchoed(i, merged));
    if (!in_order) open[i] = merged;
  }

  std::vector<Claim> claims;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!open[i].empty()) claims.push_back(ClaimOrderIsMoot(trace, i, open[i]));
  }
  return claims;
}

}  // namespace aoti::formats::bounds
