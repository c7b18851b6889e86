// Decides whether a condition holds in every iteration of the loops that it mentions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formats/bounds/range.h"
#include "formats/bounds/terms.h"

namespace aoti::formats::bounds {

enum class Verdict : uint8_t { kAlways, kNotAlways, kTooHard };

// Evaluates the condition on whole ranges of the counters, and splits a range only where that
// does not settle it. So the time depends on how many edges the loops have, not on their length.
class Prover {
 public:
  // `nodes` must outlive it. A NaN among `givens` stands for any number.
  Prover(std::span<const Node> nodes, std::span<const double> givens);

  Verdict Prove(Term condition);

  // Empty if it varies with a counter, or is undefined.
  std::optional<double> ValueOf(Term term) const;

 private:
  const Node& node(Term term) const { return nodes_[static_cast<size_t>(term)]; }
  Range& range(Term term) { return ranges_[static_cast<size_t>(term)]; }

  Range Evaluate(const Node& node);
  void ListOpenTerms(Term term);
  Verdict Search(Term condition);
  std::optional<Term> Blame(Term term);

  std::span<const Node> nodes_;
  std::vector<Range> ranges_;
  std::vector<Term> open_;  // Those under the condition in hand that a split can narrow.
  std::vector<bool> is_open_;
  int64_t steps_left_;
};

}  // namespace aoti::formats::bounds
