#include "formats/bounds/prover.h"

#include <algorithm>
#include <cmath>

namespace aoti::formats::bounds {
namespace {

// About a second, for all the conditions of one call.
constexpr int64_t kMaxSteps = int64_t{1} << 26;
// Beyond this, a double skips whole numbers.
constexpr double kMaxCount = 0x1p53;

// The start of the upper part. Loops treat their last and first iterations apart.
double SplitPoint(Range part, Range whole) {
  if (part.high == whole.high) return part.high;
  return part.low == 0 ? 1 : std::ceil(part.low + (part.width() / 2));
}

}  // namespace

Prover::Prover(std::span<const Node> nodes, std::span<const double> givens)
    : nodes_(nodes), is_open_(nodes.size()), steps_left_(kMaxSteps) {
  ranges_.resize(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].op != Op::kGiven) {
      ranges_[i] = Evaluate(nodes[i]);
    } else if (const double given = givens[static_cast<size_t>(nodes[i].value)];
               !std::isnan(given)) {
      ranges_[i] = {given, given};
    }
  }
}

Range Prover::Evaluate(const Node& node) {
  const auto [a, b, c] = node.operand;
  return RangeOf(node, range(a), range(b), range(c));
}

std::optional<double> Prover::ValueOf(Term term) const {
  const Range value = ranges_[static_cast<size_t>(term)];
  return value.is_point() ? std::optional(value.low) : std::nullopt;
}

Verdict Prover::Prove(Term condition) {
  ListOpenTerms(condition);
  std::ranges::sort(open_);
  std::vector<Range> whole(open_.size());
  std::ranges::transform(open_, whole.begin(), [&](Term term) { return range(term); });

  const Verdict verdict = Search(condition);

  for (size_t i = 0; i < open_.size(); ++i) {
    range(open_[i]) = whole[i];
    is_open_[static_cast<size_t>(open_[i])] = false;
  }
  open_.clear();
  return verdict;
}

void Prover::ListOpenTerms(Term term) {
  if (range(term).is_point() || is_open_[static_cast<size_t>(term)]) return;
  is_open_[static_cast<size_t>(term)] = true;
  open_.push_back(term);
  for (const Term operand : node(term).operands()) ListOpenTerms(operand);
}

Verdict Prover::Search(Term condition) {
  if (range(condition).is_point()) {
    return range(condition).low != 0 ? Verdict::kAlways : Verdict::kNotAlways;
  }
  const std::optional<Term> counter = Blame(condition);
  if (!counter) return Verdict::kNotAlways;  // It divides by zero.
  const Range part = range(*counter);
  if (part.high >= kMaxCount) return Verdict::kTooHard;

  const double split = SplitPoint(part, Evaluate(node(*counter)));
  Verdict verdict = Verdict::kAlways;
  for (const Range half : {Range{split, part.high}, Range{part.low, split - 1}}) {
    steps_left_ -= std::ssize(open_);
    if (steps_left_ < 0) return Verdict::kTooHard;
    range(*counter) = half;
    for (const Term term : open_) {
      if (node(term).op != Op::kCounter) range(term) = Evaluate(node(term));
    }
    verdict = Search(condition);
    if (verdict != Verdict::kAlways) break;
  }
  range(*counter) = part;
  return verdict;
}

// The counter whose split is likeliest to settle `term`: conditions come first, from the left,
// and then the widest part of a number.
std::optional<Term> Prover::Blame(Term term) {
  while (node(term).op != Op::kCounter) {
    std::span<const Term> operands = node(term).operands();
    if (node(term).op == Op::kSelect) {
      const Range choice = range(operands[0]);
      const size_t chosen = choice.low != 0 ? 1 : 2;
      operands = operands.subspan(choice.is_point() ? chosen : 0, 1);
    }
    const auto widest =
        std::ranges::max_element(operands, {}, [&](Term each) { return range(each).width(); });
    if (widest == operands.end() || range(*widest).is_point()) return std::nullopt;
    term = *widest;
  }
  return term;
}

}  // namespace aoti::formats::bounds
