// A trace's terms at sample sizes, from which to tell what its code is meant to do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formats/bounds/prover.h"
#include "formats/bounds/trace.h"
#include "formats/signature/signature.h"

namespace aoti::formats::bounds {

// Values for symbols. These are large and unrelated, so that no two products are equal by chance.
std::vector<int64_t> PrimeSymbols(size_t count);
// Whatever a model divides one of these by is likely to leave no remainder.
std::vector<int64_t> DivisibleSymbols(size_t count);

// It knows the terms that the trace had when it was made. The trace must gain none while it lives.
class Probe {
 public:
  Probe(const Trace& trace, const Signature& signature, std::span<const int64_t> symbols);

  bool Holds(Term condition) { return prover_.Prove(condition) == Verdict::kAlways; }
  std::optional<double> ValueOf(Term term) const { return prover_.ValueOf(term); }

  // Every term that does not move with a loop; NaN for the others. It outlives the probe.
  std::vector<double> Values() const;

 private:
  size_t size_;
  Prover prover_;
};

}  // namespace aoti::formats::bounds
