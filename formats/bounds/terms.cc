#include "formats/bounds/terms.h"

#include <algorithm>
#include <array>
#include <bit>

#include "formats/bounds/range.h"

namespace aoti::formats::bounds {
namespace {

constexpr uint16_t kMaxDepth = 512;
constexpr int kMaxSummands = 4096;
constexpr uint8_t kMoves = Node::kWithCounter | Node::kWithLane;

bool IsIntegerArithmetic(const Node& node) {
  return node.type == Type::kInteger && (node.op == Op::kAdd || node.op == Op::kMultiply);
}

}  // namespace

std::span<const Term> Node::operands() const {
  if (op == Op::kConstant || op == Op::kGiven || op == Op::kLane) return {};
  if (op == Op::kSelect) return operand;
  return std::span(operand).first(op < Op::kAdd ? 1 : 2);
}

size_t Terms::Hash::operator()(const Node& node) const {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  uint64_t hash = std::bit_cast<uint64_t>(node.value) + static_cast<uint64_t>(node.op);
  for (const Term operand : node.operand) {
    hash = (std::rotl(hash, 23) ^ static_cast<uint64_t>(operand)) * kOdd;
  }
  return hash;
}

Term Terms::Intern(Node node) {
  std::array<Range, 3> constants{};
  bool folds = node.op > Op::kLane;
  for (size_t i = 0; const Term operand : node.operands()) {
    const Node& from = (*this)[operand];
    node.varies |= from.varies;
    node.depth = std::max<uint16_t>(node.depth, from.depth + 1);
    folds &= from.op == Op::kConstant;
    constants[i++] = {from.value, from.value};
  }
  if (node.depth > kMaxDepth) throw Unreadable();
  if (folds) {
    const Range result = RangeOf(node, constants[0], constants[1], constants[2]);
    if (result.is_point()) return Constant(result.low, node.type);
  }
  const auto [entry, is_new] = interned_.try_emplace(node, static_cast<Term>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  return entry->second;
}

bool Terms::Is(Term term, double value) const {
  return (*this)[term].op == Op::kConstant && (*this)[term].value == value;
}

// Adding zero turns -0 into +0, which has other bits.
Term Terms::Constant(double value, Type type) { return Intern({.type = type, .value = value + 0}); }

Term Terms::Given(size_t index, Node::Variation varies) {
  return Intern({.op = Op::kGiven, .varies = varies, .value = static_cast<double>(index)});
}

Term Terms::Counter(Term count, size_t identity) {
  return Intern({.op = Op::kCounter,
                 .varies = Node::kWithCounter,
                 .operand = {count},
                 .value = static_cast<double>(identity)});
}

Term Terms::Lane() { return Intern({.op = Op::kLane, .varies = Node::kWithLane}); }

Term Terms::Cast(Type type, Term a) {
  return (*this)[a].type == type ? a : Intern({.op = Op::kCast, .type = type, .operand = {a}});
}

Term Terms::Apply(Op op, Term a) {
  return Intern({.op = op, .type = (*this)[a].type, .operand = {a}});
}

Term Terms::Apply(Op op, Term a, Term b) {
  Type type = std::max((*this)[a].type, (*this)[b].type);
  if (type == Type::kBool && (op == Op::kMin || op == Op::kMax)) {
    const double neutral = op == Op::kMin ? 1 : 0;
    if (a == b || Is(b, neutral) || Is(a, 1 - neutral)) return a;
    if (Is(a, neutral) || Is(b, 1 - neutral)) return b;
  } else if (op == Op::kLess) {
    type = Type::kBool;
  } else if (type <= Type::kInteger) {
    type = op == Op::kPower ? Type::kDouble : Type::kInteger;
    const bool divides = op == Op::kDivide || op == Op::kFloorDivide;
    if (op == Op::kMultiply && (Is(a, 0) || Is(b, 0))) return Constant(0);
    if ((op == Op::kAdd && Is(a, 0)) || (op == Op::kMultiply && Is(a, 1))) return Cast(type, b);
    if ((op == Op::kAdd && Is(b, 0)) || ((op == Op::kMultiply || divides) && Is(b, 1))) {
      return Cast(type, a);
    }
  }
  return Intern({.op = op, .type = type, .operand = {a, b}});
}

Term Terms::Select(Term condition, Term yes, Term no) {
  condition = Cast(Type::kBool, condition);
  if ((*this)[condition].op == Op::kConstant) return Is(condition, 0) ? no : yes;
  return Intern({.op = Op::kSelect,
                 .type = std::max((*this)[yes].type, (*this)[no].type),
                 .operand = {condition, yes, no}});
}

Term Terms::Rebuild(const Node& node) {
  const auto [a, b, c] = node.operand;
  if (node.op == Op::kCounter) return Counter(a, static_cast<size_t>(node.value));
  if (node.op == Op::kCast) return Cast(node.type, a);
  if (node.op == Op::kSelect) return Select(a, b, c);
  return node.operands().size() == 1 ? Apply(node.op, a) : Apply(node.op, a, b);
}

Term Terms::Replace(Term within, Term from, Term to) {
  Memo done;
  return Replace(within, from, to, done);
}

Term Terms::Replace(Term within, Term from, Term to, Memo& done) {
  if (within == from) return to;
  Node node = (*this)[within];
  const bool may_hold = within > from && (node.varies & (*this)[from].varies & kMoves) != 0;
  if (!may_hold || node.operands().empty()) return within;
  if (const auto found = done.find(within); found != done.end()) return found->second;
  for (Term& operand : std::span(node.operand).first(node.operands().size())) {
    operand = Replace(operand, from, to, done);
  }
  return done[within] = Rebuild(node);
}

Sum Terms::Collect(Term integer) {
  Sum sum;
  int steps_left = kMaxSummands;
  Collect(integer, Constant(1), sum, steps_left);
  return sum;
}

void Terms::Collect(Term term, Term factor, Sum& sum, int& steps_left) {
  if (--steps_left < 0) throw Unreadable();
  const Node node = (*this)[term];
  const auto [a, b, unused] = node.operand;
  const auto moves = [&](Term each) { return (*this)[each].moves(); };
  if (IsIntegerArithmetic(node) && node.op == Op::kAdd) {
    Collect(a, factor, sum, steps_left);
    Collect(b, factor, sum, steps_left);
  } else if (!moves(term)) {
    sum.fixed.push_back(Multiply(factor, term));
  } else if (IsIntegerArithmetic(node) && moves(a) != moves(b)) {
    Collect(moves(a) ? a : b, Multiply(factor, moves(a) ? b : a), sum, steps_left);
  } else {
    const Term atom = IsIntegerArithmetic(node) ? Multiply(Tidy(a), Tidy(b)) : Tidy(term);
    const auto same = std::ranges::find(sum.moving, atom, &Summand::atom);
    if (same == sum.moving.end()) {
      sum.moving.push_back({factor, atom});
    } else {
      same->factor = Add(same->factor, factor);
    }
  }
}

Term Terms::Join(const Sum& sum) {
  Term total = Constant(0);
  for (const Term part : sum.fixed) total = Add(total, part);
  for (const auto [factor, atom] : sum.moving) total = Add(total, Multiply(factor, atom));
  return total;
}

Term Terms::Tidy(Term term) {
  Node node = (*this)[term];
  if (!node.moves() || node.op == Op::kCounter || node.op == Op::kLane) return term;
  if (const auto found = tidied_.find(term); found != tidied_.end()) return found->second;
  if (IsIntegerArithmetic(node)) return tidied_[term] = Join(Collect(term));
  for (Term& operand : std::span(node.operand).first(node.operands().size())) {
    operand = Tidy(operand);
  }
  return tidied_[term] = Rebuild(node);
}

}  // namespace aoti::formats::bounds
