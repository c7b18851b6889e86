#include "formats/signature/size_expr.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "base/fail.h"
#include "base/source_text.h"

namespace aoti::formats {

// Recursive descent, which emits steps as it goes.
class SizeExpr::Parser {
 public:
  Parser(std::string_view text, const Resolver& resolve) : text_(text), resolve_(resolve) {}

  std::optional<SizeExpr> Run() {
    if (!Sum() || !Trim(text_).empty()) return std::nullopt;
    return SizeExpr(std::move(steps_));
  }

 private:
  static constexpr int kMaxDepth = 32;

  bool Emit(Op op, int64_t value = 0) {
    steps_.push_back({.op = op, .value = value});
    return steps_.size() <= kMaxSteps;
  }

  bool Sum() {
    if (++depth_ > kMaxDepth) return false;
    bool ok = Product();
    while (ok) {
      if (Consume(text_, "+")) {
        ok = Product() && Emit(Op::kAdd);
      } else if (Consume(text_, "-")) {
        ok = Product() && Emit(Op::kSub);
      } else {
        break;
      }
    }
    --depth_;
    return ok;
  }

  bool Product() {
    bool ok = Signed();
    while (ok) {
      if (Consume(text_, "*")) {
        ok = Signed() && Emit(Op::kMul);
      } else if (Consume(text_, "%")) {
        ok = Signed() && Emit(Op::kMod);
      } else {
        break;
      }
    }
    return ok;
  }

  bool Signed() {
    if (const auto number = TakeInteger(text_)) return Emit(Op::kConstant, *number);
    if (Consume(text_, "-")) return Emit(Op::kConstant, 0) && Atom() && Emit(Op::kSub);
    return Atom();
  }

  bool Atom() {
    if (Consume(text_, "(") || Consume(text_, "static_cast<int64_t>(") ||
        Consume(text_, "static_cast<long>(")) {
      return Sum() && Consume(text_, ")");
    }
    if (Consume(text_, "c10::div_floor_integer")) return Call(Op::kFloorDiv);
    if (Consume(text_, "std::min")) return Call(Op::kMin);
    if (Consume(text_, "std::max")) return Call(Op::kMax);

    const std::string_view start = text_ = Trim(text_);
    if (TakeWord(text_).empty()) return false;
    if (text_.starts_with('[') && !SkipPast(text_, "]")) return false;
    const std::optional<SizeExpr> meaning = resolve_(start.substr(0, start.size() - text_.size()));
    return meaning && std::ranges::all_of(meaning->steps_, [&](const Step& step) {
             return Emit(step.op, step.value);
           });
  }

  // "(a, b)" or "<int64_t>({a, b, c})", folded from the left.
  bool Call(Op op) {
    Consume(text_, "<int64_t>");
    if (!Consume(text_, "(")) return false;
    const bool braced = Consume(text_, "{");
    bool ok = Sum();
    while (ok && Consume(text_, ",")) ok = Sum() && Emit(op);
    return ok && (!braced || Consume(text_, "}")) && Consume(text_, ")");
  }

  std::string_view text_;
  const Resolver& resolve_;
  std::vector<Step> steps_;
  int depth_ = 0;
};

SizeExpr SizeExpr::Constant(int64_t value) {
  return SizeExpr({{.op = Op::kConstant, .value = value}});
}

SizeExpr SizeExpr::Symbol(size_t index) {
  return SizeExpr({{.op = Op::kSymbol, .value = static_cast<int64_t>(index)}});
}

SizeExpr SizeExpr::From(const Linear& linear) {
  SizeExpr expr = Symbol(linear.symbol);
  const auto apply = [&](Op op, int64_t value) {
    expr.steps_.push_back({.op = Op::kConstant, .value = value});
    expr.steps_.push_back({.op = op});
  };
  if (linear.scale != 1) apply(Op::kMul, linear.scale);
  if (linear.offset != 0) apply(Op::kAdd, linear.offset);
  return expr;
}

std::optional<SizeExpr> SizeExpr::Parse(std::string_view text, const Resolver& resolve) {
  return Parser(text, resolve).Run();
}

std::optional<int64_t> SizeExpr::Apply(Op op, int64_t left, int64_t right) {
  int64_t result = 0;
  bool overflow = false;
  switch (op) {
    case Op::kAdd:
      overflow = __builtin_add_overflow(left, right, &result);
      break;
    case Op::kSub:
      overflow = __builtin_sub_overflow(left, right, &result);
      break;
    case Op::kMul:
      overflow = __builtin_mul_overflow(left, right, &result);
      break;
    case Op::kFloorDiv:
    case Op::kMod:
      if (right == 0 || (right == -1 && left == std::numeric_limits<int64_t>::min())) {
        return std::nullopt;
      }
      if (op == Op::kMod) return left % right;
      return (left / right) - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
    case Op::kMin:
      return std::min(left, right);
    case Op::kMax:
      return std::max(left, right);
    case Op::kConstant:
    case Op::kSymbol:
      return std::nullopt;
  }
  return overflow ? std::nullopt : std::optional(result);
}

std::optional<int64_t> SizeExpr::Evaluate(std::span<const int64_t> symbols) const {
  std::array<int64_t, kMaxSteps> stack;  // NOLINT(*-member-init): written before it is read.
  size_t top = 0;
  int64_t last = 0;  // The top of the stack.
  for (const Step& step : steps_) {
    if (step.op == Op::kConstant || step.op == Op::kSymbol) {
      stack[top++] = last;
      last = step.op == Op::kSymbol ? symbols[static_cast<size_t>(step.value)] : step.value;
    } else {
      const std::optional<int64_t> result = Apply(step.op, stack[--top], last);
      if (!result) return std::nullopt;
      last = *result;
    }
  }
  return last;
}

std::optional<SizeExpr> SizeExpr::Substitute(
    const std::function<std::optional<SizeExpr>(size_t symbol)>& replace) const {
  std::vector<Step> steps;
  for (const Step& step : steps_) {
    if (step.op != Op::kSymbol) {
      steps.push_back(step);
      continue;
    }
    const std::optional<SizeExpr> replacement = replace(static_cast<size_t>(step.value));
    if (!replacement) return std::nullopt;
    steps.insert(steps.end(), replacement->steps_.begin(), replacement->steps_.end());
  }
  if (steps.size() > kMaxSteps) return std::nullopt;
  return SizeExpr(std::move(steps));
}

std::optional<int64_t> SizeExpr::AsConstant() const {
  const bool symbolic =
      std::ranges::any_of(steps_, [](const Step& step) { return step.op == Op::kSymbol; });
  return symbolic ? std::nullopt : Evaluate({});
}

std::optional<SizeExpr::Linear> SizeExpr::AsLinear() const {
  const std::vector<size_t> symbols = Symbols();
  if (symbols.empty() || std::ranges::min(symbols) != std::ranges::max(symbols)) {
    return std::nullopt;
  }
  std::vector<std::pair<int64_t, int64_t>> stack;  // Scale and offset.
  for (const Step& step : steps_) {
    if (step.op == Op::kSymbol) {
      stack.emplace_back(1, 0);
    } else if (step.op == Op::kConstant) {
      stack.emplace_back(0, step.value);
    } else {
      const auto [right_scale, right_offset] = stack.back();
      stack.pop_back();
      const auto [left_scale, left_offset] = stack.back();
      std::optional<int64_t> scale;
      if (step.op == Op::kAdd || step.op == Op::kSub) {
        scale = Apply(step.op, left_scale, right_scale);
      } else if (step.op == Op::kMul && left_scale == 0) {
        scale = Apply(Op::kMul, left_offset, right_scale);
      } else if (step.op == Op::kMul && right_scale == 0) {
        scale = Apply(Op::kMul, left_scale, right_offset);
      }
      const std::optional<int64_t> offset = Apply(step.op, left_offset, right_offset);
      if (!scale || !offset) return std::nullopt;
      stack.back() = {*scale, *offset};
    }
  }
  const auto [scale, offset] = stack.back();
  if (scale == 0) return std::nullopt;
  return Linear{.symbol = symbols.front(), .scale = scale, .offset = offset};
}

std::optional<SizeExpr::Linear> SizeExpr::Invert() const {
  SizeExpr dividend = *this;
  int64_t divisor = 1;
  if (steps_.back().op == Op::kFloorDiv && steps_[steps_.size() - 2].op == Op::kConstant) {
    divisor = steps_[steps_.size() - 2].value;
    dividend.steps_.erase(dividend.steps_.end() - 2, dividend.steps_.end());
  }
  const std::optional<Linear> linear = dividend.AsLinear();
  if (!linear || linear->scale != 1 || divisor <= 0) return std::nullopt;
  const std::optional<int64_t> offset = Apply(Op::kSub, 0, linear->offset);
  if (!offset) return std::nullopt;
  return Linear{.symbol = linear->symbol, .scale = divisor, .offset = *offset};
}

std::vector<size_t> SizeExpr::Symbols() const {
  std::vector<size_t> symbols;
  for (const Step& step : steps_) {
    if (step.op == Op::kSymbol) symbols.push_back(static_cast<size_t>(step.value));
  }
  return symbols;
}

std::string SizeExpr::ToString() const {
  if (const std::optional<Linear> linear = AsLinear()) {
    std::string text = linear->scale == 1 ? "" : Concat(linear->scale, '*');
    text += Concat('s', linear->symbol);
    if (linear->offset > 0) text += Concat(" + ", linear->offset);
    if (linear->offset < 0) text += Concat(" - ", Concat(linear->offset).substr(1));
    return text;
  }

  enum Precedence : uint8_t { kSum, kProduct, kAtom };
  struct Printed {
    std::string text;
    Precedence precedence;
    std::string Within(Precedence outer) const {
      return precedence < outer ? Concat('(', text, ')') : text;
    }
  };
  std::vector<Printed> stack;
  for (const Step& step : steps_) {
    if (step.op == Op::kConstant || step.op == Op::kSymbol) {
      stack.push_back({Concat(step.op == Op::kSymbol ? "s" : "", step.value), kAtom});
      continue;
    }
    const Printed right = std::move(stack.back());
    stack.pop_back();
    Printed& left = stack.back();
    if (step.op == Op::kMin || step.op == Op::kMax) {
      left = {Concat(step.op == Op::kMin ? "min(" : "max(", left.text, ", ", right.text, ')'),
              kAtom};
    } else if (step.op == Op::kAdd || step.op == Op::kSub) {
      left = {Concat(left.text, step.op == Op::kAdd ? " + " : " - ", right.Within(kProduct)), kSum};
    } else {
      const char* sign = "*";
      if (step.op != Op::kMul) sign = step.op == Op::kMod ? " % " : " // ";
      left = {Concat(left.Within(kProduct), sign, right.Within(kAtom)), kProduct};
    }
  }
  return stack.back().text;
}

}  // namespace aoti::formats
