#include "formats/bounds/prover.h"

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <random>

namespace aoti::formats::bounds {
namespace {

// An integer of two counters, beside the same in C++.
struct Formula {
  Term term;
  std::function<int64_t(int64_t, int64_t)> value;
};

Formula Draw(Terms& terms, std::array<Term, 2> counters, std::mt19937& random, int depth) {
  const auto pick = [&](int count) { return static_cast<int64_t>(random() % count); };
  if (depth == 0) {
    const int64_t kind = pick(3);
    if (kind == 0) return {counters[0], [](int64_t x, int64_t) { return x; }};
    if (kind == 1) return {counters[1], [](int64_t, int64_t y) { return y; }};
    const int64_t number = pick(11) - 5;
    return {terms.Constant(static_cast<double>(number)), [=](int64_t, int64_t) { return number; }};
  }
  const Formula a = Draw(terms, counters, random, depth - 1);
  const Formula b = Draw(terms, counters, random, static_cast<int>(pick(depth)));
  const int64_t divisor = pick(4) + 2;
  const Term by = terms.Constant(static_cast<double>(divisor));
  const auto of = [&](Term term, auto function) {
    return Formula{term, [=](int64_t x, int64_t y) -> int64_t {
                     return function(a.value(x, y), b.value(x, y));
                   }};
  };
  const std::array choices = {
      of(terms.Add(a.term, b.term), std::plus()),
      of(terms.Subtract(a.term, b.term), std::minus()),
      of(terms.Multiply(a.term, b.term), std::multiplies()),
      of(terms.Apply(Op::kMin, a.term, b.term),
         [](int64_t p, int64_t q) { return std::min(p, q); }),
      of(terms.Apply(Op::kAbs, a.term), [](int64_t p, int64_t) { return std::abs(p); }),
      of(terms.Apply(Op::kDivide, a.term, by), [=](int64_t p, int64_t) { return p / divisor; }),
      of(terms.Apply(Op::kRemainder, a.term, by), [=](int64_t p, int64_t) { return p % divisor; }),
      of(terms.Select(terms.Less(a.term, by), a.term, b.term),
         [=](int64_t p, int64_t q) { return p < divisor ? p : q; })};
  return choices[pick(choices.size())];
}

TEST(ProverTest, FindsTheExactMaximumOfRandomFormulas) {
  std::mt19937 random(1);  // NOLINT(cert-msc*): the same formulas in each run.
  for (int round = 0; round < 2000; ++round) {
    Terms terms;
    const std::array counters = {terms.Counter(terms.Constant(7), 0),
                                 terms.Counter(terms.Constant(12), 1)};
    const Formula formula = Draw(terms, counters, random, 4);
    int64_t most = formula.value(0, 0);
    for (int64_t i = 0; i < 84; ++i) most = std::max(most, formula.value(i / 12, i % 12));
    const Term tidy = terms.Tidy(formula.term);
    const Term bound = terms.Constant(static_cast<double>(most));
    const Term at_most = terms.AtMost(tidy, bound);
    const Term below = terms.Less(tidy, bound);
    Prover prover(terms.nodes(), {});
    ASSERT_EQ(prover.Prove(at_most), Verdict::kAlways) << round;
    ASSERT_EQ(prover.Prove(below), Verdict::kNotAlways) << round;
  }
}

TEST(ProverTest, TheLengthOfALoopCostsNothing) {
  Terms terms;
  const Term size = terms.Given(0, Node::kWithCall);
  const Term x = terms.Counter(size, 0);
  const Term next = terms.Add(x, terms.Constant(1));
  const Term guarded = terms.Implies(terms.Less(next, size), terms.Within(next, size));
  const Term unguarded = terms.Within(next, size);
  Prover prover(terms.nodes(), std::array{1e15});
  EXPECT_EQ(prover.Prove(guarded), Verdict::kAlways);
  EXPECT_EQ(prover.Prove(unguarded), Verdict::kNotAlways);
}

TEST(ProverTest, GivesUpRatherThanVisitEveryIteration) {
  Terms terms;
  const Term x = terms.Counter(terms.Constant(1e12), 0);
  const Term always = terms.Equal(terms.Apply(Op::kAbs, x), x);
  EXPECT_EQ(Prover(terms.nodes(), {}).Prove(always), Verdict::kTooHard);
}

}  // namespace
}  // namespace aoti::formats::bounds
