#include "formats/bounds/access_claims.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string_view>
#include <tuple>

#include "base/source_text.h"
#include "formats/bounds/probe.h"

namespace aoti::formats::bounds {
namespace {

// These leave out a remainder, so that how much they use depends on the size.
constexpr auto kTrimming = std::to_array<std::string_view>(
    {"as_strided", "chunk", "getitem", "im2col", "interpolate", "narrow", "pool", "slice", "split",
     "unfold", "unsafe_index", "upsample"});
constexpr auto kPicking =
    std::to_array<std::string_view>({"diag", "gather", "index", "pad", "select", "take", "unbind"});
constexpr auto kReshaping = std::to_array<std::string_view>(
    {"as_strided", "flatten", "group_norm", "ravel", "reshape", "roll", "shuffle", "view"});

bool IsOfCall(const Terms& terms, Term term) {
  return (terms[term].varies & (Node::kWithCall | Node::kWithData)) == Node::kWithCall;
}

std::optional<size_t> InputOf(const Trace& trace, TensorId tensor, size_t num_inputs) {
  const TensorId root = trace.tensors[tensor].root;
  return root < num_inputs ? std::optional(root) : std::nullopt;
}

// A window that is larger than its input leaves a computed size of 0, where eager PyTorch raises.
void ClaimWindowsFit(Trace& trace, const Step& step, std::vector<Claim>& claims) {
  Terms& terms = trace.terms;
  for (const Operand& operand : step.operands) {
    const std::optional<Layout>& layout = trace.tensors[operand.tensor].layout;
    if (!layout) continue;
    for (const Term size : layout->sizes) {
      if (terms[size].op == Op::kGiven) continue;
      const Term fits = terms.Implies(step.when, terms.Less(terms.Constant(0), size));
      claims.push_back({Claim::Kind::kSize, fits});
    }
  }
}

// An index is a multiple of a stride plus a place in the row. `values` are those of a probe.
Term PlaceInRow(Terms& terms, const Sum& index, double stride, std::span<const double> values) {
  const auto is_outer = [&](Term factor) {
    return std::fmod(values[static_cast<size_t>(factor)], stride) == 0;
  };
  Sum inner = index;
  std::erase_if(inner.fixed, is_outer);
  std::erase_if(inner.moving, [&](const Summand& each) { return is_outer(each.factor); });
  return terms.Join(inner);
}

struct RowClaim {
  Claim claim;
  Term is_idle;  // That the access does not happen, as in the tail of a loop that has none.
};

std::vector<RowClaim> ClaimRows(Trace& trace, const Signature& signature,
                                std::span<const int64_t> symbols) {
  struct Row {
    const Access* access;
    Term stride;
    Sum index;
  };
  std::vector<Row> rows;
  std::set<std::tuple<Term, Term, Term>> seen;
  for (const Step& step : trace.steps) {
    if (MayReshape(step)) continue;
    for (const Access& access : step.accesses) {
      const std::optional<Layout>& layout = trace.tensors[access.tensor].layout;
      if (!layout || !access.index) continue;
      for (const Term stride : layout->strides) {
        if (IsOfCall(trace.terms, stride) &&
            seen.emplace(access.when, *access.index, stride).second) {
          rows.push_back({&access, stride, trace.terms.Collect(*access.index)});
        }
      }
    }
  }
  const std::vector<double> values = Probe(trace, signature, symbols).Values();
  std::vector<RowClaim> claims;
  Terms& terms = trace.terms;
  for (const auto& [access, stride, index] : rows) {
    const Term place = PlaceInRow(terms, index, values[static_cast<size_t>(stride)], values);
    if (place == terms.Constant(0)) continue;
    // A place that is counted from a row's end is negative.
    const Term in_row =
        terms.And(terms.AtMost(terms.Negate(stride), place), terms.Less(place, stride));
    const Term is_idle = terms.Not(terms.Tidy(access->when));
    const std::optional<size_t> input = InputOf(trace, access->tensor, signature.inputs().size());
    claims.push_back({{Claim::Kind::kRow, terms.Or(is_idle, in_row), input}, is_idle});
  }
  return claims;
}

bool HasUnstatedSize(const InputSpec& input) {
  return std::ranges::any_of(input.dims, [](const DimSpec& dim) { return !dim.size; });
}

}  // namespace

bool MayDropElements(const Step& step) {
  return step.StemsFrom(kTrimming) || step.StemsFrom(kPicking);
}

bool MayReshape(const Step& step) { return step.StemsFrom(kReshaping); }

std::vector<Claim> ClaimSafety(Trace& trace, size_t num_inputs) {
  Terms& terms = trace.terms;
  std::vector<Claim> claims;
  for (const Step& step : trace.steps) {
    for (const Access& access : step.accesses) {
      const TracedTensor& tensor = trace.tensors[access.tensor];
      const std::optional<Term> extent = trace.tensors[tensor.root].extent;
      if (!access.index || !extent) continue;
      const Term index = terms.Tidy(terms.Add(tensor.offset, *access.index));
      const Term inside = terms.Implies(terms.Tidy(access.when), terms.Within(index, *extent));
      claims.push_back({Claim::Kind::kInside, inside, InputOf(trace, access.tensor, num_inputs)});
    }
  }
  for (const auto [kind, holds] : trace.premises) {
    if (kind == Premise::Kind::kDivisor) claims.push_back({Claim::Kind::kDivisor, holds});
    if (kind == Premise::Kind::kSize) claims.push_back({Claim::Kind::kSize, holds});
    if (kind == Premise::Kind::kExtreme) claims.push_back({Claim::Kind::kExtreme, holds});
  }
  std::erase_if(claims, [&](const Claim& claim) { return !IsOfCall(terms, claim.term); });
  return claims;
}

std::vector<Claim> ClaimFoundDivisors(const Trace& trace) {
  std::vector<Claim> claims;
  for (const auto [kind, holds] : trace.premises) {
    if (kind == Premise::Kind::kDivisor && (trace.terms[holds].varies & Node::kWithData) != 0) {
      claims.push_back({Claim::Kind::kDivisor, holds});
    }
  }
  return claims;
}

std::optional<Claim> ClaimWhole(Trace& trace, const Step& step, TensorId tensor,
                                size_t num_inputs) {
  Terms& terms = trace.terms;
  const TracedTensor& view = trace.tensors[tensor];
  const std::optional<Term> extent = trace.tensors[view.root].extent;
  if (!extent || view.root != tensor) return std::nullopt;
  const Term last = terms.Add(*extent, terms.Constant(-1));
  Term stops_short = terms.And(step.when, terms.AtMost(terms.Constant(0), last));
  bool is_accessed = false;
  for (const Access& access : step.accesses) {
    if (access.tensor != tensor) continue;
    if (!access.index) return std::nullopt;
    const Term before_last = terms.Less(terms.Tidy(*access.index), last);
    stops_short = terms.And(stops_short, terms.Implies(terms.Tidy(access.when), before_last));
    is_accessed = true;
  }
  if (!is_accessed) return std::nullopt;
  return Claim{Claim::Kind::kWhole, stops_short, InputOf(trace, tensor, num_inputs)};
}

std::vector<Claim> ClaimWholeViews(Trace& trace, const Signature& signature) {
  const std::vector<InputSpec>& inputs = signature.inputs();
  const auto is_unstated = [&](std::optional<size_t> input) {
    return input && HasUnstatedSize(inputs[*input]);
  };
  std::vector<Claim> claims;
  for (const Step& step : trace.steps) {
    if (step.origins.empty() || step.StemsFrom(kTrimming)) continue;
    for (const Operand& operand : step.operands) {
      const bool is_free = is_unstated(InputOf(trace, operand.tensor, inputs.size()));
      if (is_free ? MayDropElements(step) : !MayReshape(step)) continue;
      const std::optional<Claim> claim = ClaimWhole(trace, step, operand.tensor, inputs.size());
      if (claim && IsOfCall(trace.terms, claim->term)) claims.push_back(*claim);
    }
  }
  Probe round(trace, signature, DivisibleSymbols(signature.num_symbols()));
  Probe odd(trace, signature, PrimeSymbols(signature.num_symbols()));
  std::erase_if(claims, [&](const Claim& claim) {
    if (is_unstated(claim.input)) return false;
    return round.Holds(claim.term) || !odd.Holds(claim.term);
  });
  return claims;
}

std::vector<Claim> ClaimPoolingWindows(Trace& trace) {
  std::vector<Claim> windows;
  for (const Step& step : trace.steps) {
    if (step.kind == Step::Kind::kKernel && Contains(step.origins, "pool")) {
      ClaimWindowsFit(trace, step, windows);
    }
  }
  std::erase_if(windows, [&](const Claim& claim) { return !IsOfCall(trace.terms, claim.term); });
  return windows;
}

std::vector<Claim> ClaimUsualPlaces(Trace& trace, const Signature& signature) {
  std::vector<Claim> claims;
  const std::vector<int64_t> primes = PrimeSymbols(2 * signature.num_symbols());
  const std::vector<RowClaim> rows = ClaimRows(trace, signature, primes);

  // Which of two sizes is the greater may matter.
  Probe one_way(trace, signature, primes);
  Probe other_way(trace, signature, std::vector(primes.rbegin(), primes.rend()));
  Probe least(trace, signature, signature.ExampleSymbols());
  for (const RowClaim& row : rows) {
    const auto is_usual = [&](Probe& at) {
      return at.Holds(row.claim.term) && !at.Holds(row.is_idle);
    };
    if (IsOfCall(trace.terms, row.claim.term) && (is_usual(one_way) || is_usual(other_way))) {
      claims.push_back(row.claim);
    }
  }
  for (const auto [kind, holds] : trace.premises) {
    if (kind != Premise::Kind::kBoundary && kind != Premise::Kind::kUnwrapped) continue;
    if (IsOfCall(trace.terms, holds) && one_way.Holds(holds) && other_way.Holds(holds) &&
        least.Holds(holds)) {
      claims.push_back(
          {kind == Premise::Kind::kBoundary ? Claim::Kind::kSize : Claim::Kind::kRow, holds});
    }
  }
  return claims;
}

}  // namespace aoti::formats::bounds
