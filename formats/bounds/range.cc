#include "formats/bounds/range.h"

#include <algorithm>
#include <cmath>

namespace aoti::formats::bounds {
namespace {

bool HoldsZero(Range a) { return a.low <= 0 && a.high >= 0; }

Range Truth(bool always, bool ever) { return {always ? 1.0 : 0.0, ever ? 1.0 : 0.0}; }

// For a function that never falls.
template <typename Function>
Range Map(Range a, Function function) {
  return {function(a.low), function(a.high)};
}

// For a function whose extremes are at the ends of its operands' ranges.
template <typename Function>
Range AtCorners(Range a, Range b, Function function) {
  const double p = function(a.low, b.low);
  const double q = function(a.low, b.high);
  const double r = function(a.high, b.low);
  const double s = function(a.high, b.high);
  if (std::isnan(p + q + r + s)) return {};
  return {std::min({p, q, r, s}), std::max({p, q, r, s})};
}

Range Quotient(Range a, Range b) {
  return HoldsZero(b) ? Range() : AtCorners(a, b, [](double x, double y) { return x / y; });
}

Range Truncate(Range a) {
  return Map(a, [](double x) { return std::trunc(x); });
}

Range Floor(Range a) {
  return Map(a, [](double x) { return std::floor(x); });
}

Range Abs(Range a) { return {std::max({a.low, -a.high, 0.0}), std::max(a.high, -a.low)}; }

Range Remainder(Range a, Range b) {
  if (HoldsZero(b)) return {};
  const Range quotient = Truncate(Quotient(a, b));
  if (b.is_point() && quotient.is_point()) {
    return Map(a, [&](double x) { return x - (quotient.low * b.low); });
  }
  const double most = Abs(b).high - 1;
  return {std::clamp(a.low, -most, 0.0), std::clamp(a.high, 0.0, most)};
}

Range Cast(Type type, Range a) {
  if (type == Type::kBool) return Truth(!HoldsZero(a), a.low != 0 || a.high != 0);
  return type == Type::kInteger ? Truncate(a) : a;
}

Range BeforeRounding(const Node& node, Range a, Range b, Range c) {
  switch (node.op) {
    case Op::kConstant:
      return {node.value, node.value};
    case Op::kGiven:
    case Op::kLane:
      return {};
    case Op::kCounter:
      return {0, std::max(a.high - 1, 0.0)};
    case Op::kCast:
      return Cast(node.type, a);
    case Op::kAbs:
      return Abs(a);
    case Op::kFloor:
      return Floor(a);
    case Op::kRound:
      return Map(a, [](double x) { return std::nearbyint(x); });
    case Op::kAdd:
      return {a.low + b.low, a.high + b.high};
    case Op::kMultiply:
      return AtCorners(a, b, [](double x, double y) { return x * y; });
    case Op::kDivide:
      return Cast(node.type, Quotient(a, b));
    case Op::kRemainder:
      return node.type == Type::kInteger ? Remainder(a, b) : Range();
    case Op::kFloorDivide:
      return Floor(Quotient(a, b));
    case Op::kPower:
      if (a.low <= 0 && !(a.is_point() && b.is_point())) return {};
      return AtCorners(a, b, [](double x, double y) { return std::pow(x, y); });
    case Op::kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::kLess:
      return Truth(a.high < b.low, a.low < b.high);
    case Op::kSelect:
      if (a.is_point()) return a.low != 0 ? b : c;
      return {std::min(b.low, c.low), std::max(b.high, c.high)};
  }
  return {};
}

}  // namespace

Range RangeOf(const Node& node, Range a, Range b, Range c) {
  const Range range = BeforeRounding(node, a, b, c);
  if (std::isnan(range.low) || std::isnan(range.high)) return {};
  if (node.type != Type::kFloat) return range;
  return Map(range, [](double x) -> double { return static_cast<float>(x); });
}

}  // namespace aoti::formats::bounds
