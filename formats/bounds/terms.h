// Arithmetic over a call's sizes and the counters of loops, as a graph in which equal terms are
// one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace aoti::formats::bounds {

// A place in a Terms. Operands always come before their result.
enum class Term : uint32_t {};

// In the order in which C++ promotes them.
enum class Type : uint8_t { kBool, kInteger, kFloat, kDouble };

enum class Op : uint8_t {
  kConstant,
  kGiven,    // A number that each call gives, such as a size. `value` is its index.
  kCounter,  // Any whole number from 0 to below its operand. `value` tells equal loops apart.
  kLane,     // The place within a vector, until that is replaced by a counter.
  kCast,
  kAbs,
  kFloor,
  kRound,
  kAdd,
  kMultiply,
  kDivide,     // As C++ does, so integers are rounded toward zero.
  kRemainder,  // Of that.
  kFloorDivide,
  kPower,
  kMin,  // Also "and".
  kMax,  // Also "or".
  kLess,
  kSelect,
};

struct Node {
  // What a term varies with.
  enum Variation : uint8_t { kWithCall = 1, kWithData = 2, kWithCounter = 4, kWithLane = 8 };

  bool operator==(const Node&) const = default;
  std::span<const Term> operands() const;
  bool moves() const { return (varies & (kWithCounter | kWithLane)) != 0; }

  Op op = Op::kConstant;
  Type type = Type::kInteger;
  uint8_t varies = 0;
  uint16_t depth = 0;
  Term operand[3]{};  // NOLINT(*-avoid-c-arrays): std::array would need more braces.
  double value = 0;   // Exact for every size and offset that fits in memory.
};

// One summand of an integer: `factor`, which no loop changes, times `atom`, which one does.
struct Summand {
  Term factor;
  Term atom;
};

// An integer as the sum of `fixed` and `moving`, in which each atom occurs once.
struct Sum {
  std::vector<Term> fixed;
  std::vector<Summand> moving;
};

// Thrown for code that cannot be followed, or a term that is deeper than any that PyTorch writes.
struct Unreadable {};

class Terms {
 public:
  const Node& operator[](Term term) const { return nodes_[static_cast<size_t>(term)]; }
  std::span<const Node> nodes() const { return nodes_; }

  Term Constant(double value, Type type = Type::kInteger);
  Term True() { return Constant(1, Type::kBool); }
  Term Given(size_t index, Node::Variation varies);
  Term Counter(Term count, size_t identity);
  Term Lane();

  // These fold constants.
  Term Cast(Type type, Term a);
  Term Apply(Op op, Term a);
  Term Apply(Op op, Term a, Term b);
  Term Select(Term condition, Term yes, Term no);

  Term Add(Term a, Term b) { return Apply(Op::kAdd, a, b); }
  Term Multiply(Term a, Term b) { return Apply(Op::kMultiply, a, b); }
  Term Negate(Term a) { return Multiply(Constant(-1), a); }
  Term Subtract(Term a, Term b) { return Add(a, Negate(b)); }
  Term Less(Term a, Term b) { return Apply(Op::kLess, a, b); }
  Term AtMost(Term a, Term b) { return Not(Less(b, a)); }
  Term Equal(Term a, Term b) { return And(AtMost(a, b), AtMost(b, a)); }
  Term Not(Term a) { return Less(Cast(Type::kBool, a), True()); }
  Term And(Term a, Term b) { return Apply(Op::kMin, Cast(Type::kBool, a), Cast(Type::kBool, b)); }
  Term Or(Term a, Term b) { return Apply(Op::kMax, Cast(Type::kBool, a), Cast(Type::kBool, b)); }
  Term Implies(Term a, Term b) { return Or(Not(a), b); }
  // Whether 0 <= index < end.
  Term Within(Term index, Term end) { return And(AtMost(Constant(0), index), Less(index, end)); }

  // `from` is a counter or the lane.
  Term Replace(Term within, Term from, Term to);

  // PyTorch multiplies out x*(n - 1) as n*x - x. The range of a sum is exact only if each atom is
  // in it once.
  Sum Collect(Term integer);
  Term Join(const Sum& sum);
  // Collects every sum within a term.
  Term Tidy(Term term);

 private:
  struct Hash {
    size_t operator()(const Node& node) const;
  };
  using Memo = std::unordered_map<Term, Term>;

  Term Intern(Node node);
  Term Rebuild(const Node& node);
  Term Replace(Term within, Term from, Term to, Memo& done);
  void Collect(Term term, Term factor, Sum& sum, int& steps_left);
  bool Is(Term term, double value) const;

  std::vector<Node> nodes_;
  std::unordered_map<Node, Term, Hash> interned_;
  Memo tidied_;
};

}  // namespace aoti::formats::bounds
