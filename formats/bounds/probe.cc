#include "formats/bounds/probe.h"

#include <limits>

#include "formats/bounds/claims.h"

namespace aoti::formats::bounds {
namespace {

bool IsPrime(int64_t number) {
  for (int64_t factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return false;
  }
  return true;
}

std::vector<double> GivensAt(const Trace& trace, const Signature& signature,
                             std::span<const int64_t> symbols) {
  const Signature::Sample sample = signature.SampleAt(symbols);
  return ValuesOf(trace.givens, {.inputs = sample.Shapes(), .strides = sample.strides});
}

}  // namespace

std::vector<int64_t> PrimeSymbols(size_t count) {
  std::vector<int64_t> primes;
  for (int64_t number = 1013; primes.size() < count; number += 2) {
    if (IsPrime(number)) primes.push_back(number);
  }
  return primes;
}

std::vector<int64_t> DivisibleSymbols(size_t count) {
  constexpr int64_t kDivisible = int64_t{64} * 9 * 5 * 7;
  return std::vector(count, kDivisible);
}

Probe::Probe(const Trace& trace, const Signature& signature, std::span<const int64_t> symbols)
    : size_(trace.terms.nodes().size()),
      prover_(trace.terms.nodes(), GivensAt(trace, signature, symbols)) {}

std::vector<double> Probe::Values() const {
  std::vector<double> values(size_);
  for (size_t i = 0; i < size_; ++i) {
    values[i] = ValueOf(static_cast<Term>(i)).value_or(std::numeric_limits<double>::quiet_NaN());
  }
  return values;
}

}  // namespace aoti::formats::bounds
