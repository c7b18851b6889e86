#include "formats/bounds/claims.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "base/fail.h"
#include "formats/bounds/prover.h"

namespace aoti::formats::bounds {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
// Of a call with many inputs, a message lists only the first.
constexpr size_t kMaxInputsListed = 8;

double Extent(std::span<const int64_t> sizes, std::span<const int64_t> strides) {
  double extent = 1;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 0) return 0;
    extent += static_cast<double>(sizes[d] - 1) * static_cast<double>(strides[d]);
  }
  return extent;
}

std::string Reason(const Claim& claim, std::span<const std::string> names) {
  const std::string tensor = claim.input ? names[*claim.input] : "one of its own tensors";
  switch (claim.kind) {
    case Claim::Kind::kGuard:
      return Concat("it was compiled for sizes where ", claim.text);
    case Claim::Kind::kLayout:
      return Concat("its package does not show which strides of ", tensor,
                    " it was compiled for; export it with aoti_runner.export, which records them");
    case Claim::Kind::kSize:
      return "one of its own sizes would be too small";
    case Claim::Kind::kDivisor:
      return "it would divide by zero";
    case Claim::Kind::kInside:
      return Concat("its code would reach outside ", tensor);
    case Claim::Kind::kRow:
      return Concat("its code would reach past the end of a row of ", tensor);
    case Claim::Kind::kShape:
      return Concat("it was compiled for another shape or layout of ", tensor);
    case Claim::Kind::kExtreme:
      return "it would take the maximum or minimum of no elements";
    case Claim::Kind::kWhole:
      break;
  }
  return Concat("its code would leave out the last elements of ", tensor);
}

}  // namespace

std::vector<double> ValuesOf(std::span<const Given> givens, const CallSizes& call) {
  std::vector<std::span<const int64_t>> strides;
  strides.reserve(call.inputs.size());
  for (size_t first = 0; const InputShape& input : call.inputs) {
    strides.push_back(call.strides.subspan(first, input.sizes.size()));
    first += input.sizes.size();
  }
  const auto at = [](std::span<const int64_t> numbers, size_t index, double otherwise) {
    return index < numbers.size() ? static_cast<double>(numbers[index]) : otherwise;
  };
  std::vector<double> values;
  values.reserve(givens.size());
  for (const auto [kind, input, dim] : givens) {
    if (kind == Given::Kind::kFound) {
      values.push_back(at(call.found, dim, kUnknown));
    } else if (kind == Given::Kind::kSize) {
      values.push_back(at(call.inputs[input].sizes, dim, kUnknown));
    } else {
      const double extent = Extent(call.inputs[input].sizes, strides[input]);
      values.push_back(kind == Given::Kind::kExtent ? extent : at(strides[input], dim, extent));
    }
  }
  return values;
}

Claims::Claims(const Trace& trace, std::vector<Claim> claims) : claims_(std::move(claims)) {
  const auto key = [](const Claim& claim) { return std::tie(claim.kind, claim.term); };
  std::ranges::stable_sort(claims_, {}, key);
  claims_.erase(std::ranges::unique(claims_, {}, key).begin(), claims_.end());

  const std::span<const Node> all = trace.terms.nodes();
  std::vector<bool> is_used(all.size());
  for (const Claim& claim : claims_) is_used[static_cast<size_t>(claim.term)] = true;
  for (size_t i = all.size(); i-- > 0;) {
    if (!is_used[i]) continue;
    for (const Term operand : all[i].operands()) is_used[static_cast<size_t>(operand)] = true;
  }

  std::vector<Term> moved(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    if (!is_used[i]) continue;
    moved[i] = static_cast<Term>(nodes_.size());
    Node& node = nodes_.emplace_back(all[i]);
    size_t awaited = 0;
    for (Term& operand : std::span(node.operand).first(node.operands().size())) {
      operand = moved[static_cast<size_t>(operand)];
      awaited = std::max(awaited, awaited_[static_cast<size_t>(operand)]);
    }
    if (node.op == Op::kGiven) {
      const Given& given = givens_.emplace_back(trace.givens[static_cast<size_t>(node.value)]);
      node.value = static_cast<double>(givens_.size() - 1);
      if (given.kind == Given::Kind::kFound) awaited = given.dim + 1;
    }
    awaited_.push_back(awaited);
  }
  for (Claim& claim : claims_) claim.term = moved[static_cast<size_t>(claim.term)];
}

std::optional<Claims::Breach> Claims::FindBreach(const CallSizes& call) const {
  Prover prover(nodes_, ValuesOf(givens_, call));
  for (const Claim& claim : claims_) {
    if (awaited_[static_cast<size_t>(claim.term)] != call.found.size()) continue;
    const Verdict verdict = prover.Prove(claim.term);
    const Verdict wanted =
        claim.kind == Claim::Kind::kWhole ? Verdict::kNotAlways : Verdict::kAlways;
    if (verdict != wanted) return Breach{&claim, verdict != Verdict::kTooHard};
  }
  return std::nullopt;
}

void FailBreach(Claims::Breach breach, std::span<const InputShape> inputs,
                std::span<const std::string> names) {
  std::vector<std::string> shapes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i < kMaxInputsListed || i == breach.claim->input) {
      shapes.push_back(Concat(names[i], ' ', inputs[i].sizes));
    }
  }
  if (shapes.size() < inputs.size()) shapes.emplace_back("...");
  Fail(ErrorCode::kInvalidArgument, "the model cannot run on ", Join(shapes), ": ",
       breach.is_certain ? "" : "it cannot be ruled out that ", Reason(*breach.claim, names));
}

}  // namespace aoti::formats::bounds
