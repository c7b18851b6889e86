// The operators, casts and mathematical functions that an Interpreter knows.
#include <algorithm>
#include <array>
#include <charconv>

#include "base/source_text.h"
#include "formats/bounds/interpreter.h"

namespace aoti::formats::bounds {
namespace {

using Names = std::initializer_list<std::string_view>;

bool IsOneOf(std::string_view name, Names names) {
  return std::ranges::find(names, name) != names.end();
}

std::optional<Type> TypeNamed(std::string_view name) {
  if (IsOneOf(name, {"int64_t", "int32_t", "long", "int", "size_t"})) return Type::kInteger;
  if (name == "float") return Type::kFloat;
  if (name == "double") return Type::kDouble;
  return name == "bool" ? std::optional(Type::kBool) : std::nullopt;
}

// These round or wrap in ways that a Term does not follow.
bool IsNarrow(std::string_view name) {
  return name.starts_with("uint") || name.starts_with("Float8") ||
         IsOneOf(name, {"int8_t", "int16_t", "char", "Half", "BFloat16", "half", "bfloat16"});
}

}  // namespace

Value Interpreter::Number(std::string_view literal) {
  double number = 0;
  const auto [end, error] = std::from_chars(literal.begin(), literal.end(), number);
  const std::string_view suffix(end, literal.end());
  if (error != std::errc() || suffix.starts_with('x')) return NewData();
  if (literal.find_first_of(".e") == std::string_view::npos) return terms().Constant(number);
  return terms().Cast(suffix == "f" ? Type::kFloat : Type::kDouble,
                      terms().Constant(number, Type::kDouble));
}

Value Interpreter::Convert(std::string_view type, const Value& value) {
  if (type == "auto") return value;
  if (const Pointer* pointer = value.As<Pointer>(); pointer != nullptr && type.ends_with('*')) {
    return Pointer{pointer->tensor, pointer->offset, BareName(type)};
  }
  const Term* term = std::get_if<Term>(&value);
  if (term == nullptr) return value;
  const std::string_view name = BareName(type);
  if (const std::optional<Type> known = TypeNamed(name)) return terms().Cast(*known, *term);
  return IsNarrow(name) ? NewData() : value;
}

Value Interpreter::Negation(const Value& condition) {
  const Term* term = condition.As<Term>();
  return term != nullptr ? Value(terms().Not(*term)) : NewData();
}

Value Interpreter::Operate(std::string_view sign, const Value& a, const Value& b) {
  if (const Pointer* pointer = a.As<Pointer>()) {
    const std::optional<Term> step = AsInteger(b);
    // A model for a GPU tests the low bits of each input's address, and copies a misaligned one.
    const Node* mask = sign == "&" && step ? &terms()[*step] : nullptr;
    if (mask != nullptr && mask->op == Op::kConstant && mask->value >= 0 && mask->value < 256)
      return NewData();
    if (sign != "+") throw Unreadable();
    Pointer moved = *pointer;
    moved.offset =
        step && moved.offset ? std::optional(terms().Add(*moved.offset, *step)) : std::nullopt;
    return moved;
  }
  if (sign == "+") return Apply(Op::kAdd, a, b);
  if (sign == "-") return Apply(Op::kAdd, a, Apply(Op::kMultiply, terms().Constant(-1), b));
  if (sign == "*") return Apply(Op::kMultiply, a, b);
  if (sign == "/") return Apply(Op::kDivide, a, b);
  if (sign == "%") return Apply(Op::kRemainder, a, b);
  if (IsOneOf(sign, {"<", ">", "<=", ">=", "==", "!="})) return Compare(sign, a, b);

  const auto is_number = [&](const Value& value) {
    return value.As<Term>() != nullptr && terms()[*value.As<Term>()].type != Type::kBool;
  };
  if ((sign != "&" && sign != "|") || is_number(a) || is_number(b)) return NewData();
  return Connect(sign == "&", a, b);
}

Value Interpreter::Connect(bool is_and, const Value& a, const Value& b) {
  if (a.As<Term>() != nullptr && b.As<Term>() != nullptr) {
    return is_and ? terms().And(*a.As<Term>(), *b.As<Term>())
                  : terms().Or(*a.As<Term>(), *b.As<Term>());
  }
  Data result = NewData();
  for (const Value* operand : {&a, &b}) {
    const Data* data = operand->As<Data>();
    // A check is also written "in range, or masked".
    if (data != nullptr && data->limits) result.limits = data->limits;
    const Term* implied = data != nullptr && data->implies ? &*data->implies : operand->As<Term>();
    if (is_and && implied != nullptr) {
      result.implies = terms().And(result.implies.value_or(terms().True()), *implied);
    }
  }
  return result;
}

Value Interpreter::Compare(std::string_view sign, const Value& a, const Value& b) {
  const Term* left = a.As<Term>();
  const Term* right = b.As<Term>();
  if (left == nullptr || right == nullptr) {
    Data result = NewData();
    const Data* data = a.As<Data>();
    const std::optional<Term> end = right != nullptr ? AsInteger(b) : std::nullopt;
    if (sign == "<" && data != nullptr && end) result.limits = {data->identity, *end};
    return result;
  }
  if (terms()[*left].moves()) RequireSize(*right, Premise::Kind::kBoundary);
  if (sign == "<") return terms().Less(*left, *right);
  if (sign == ">") return terms().Less(*right, *left);
  if (sign == "<=") return terms().AtMost(*left, *right);
  if (sign == ">=") return terms().AtMost(*right, *left);
  const Term equal = terms().Equal(*left, *right);
  return sign == "==" ? equal : terms().Not(equal);
}

Value Interpreter::Apply(Op op, const Value& a, const Value& b) {
  // Data that was checked to be an index stays one only among integers.
  const auto number = [&](const Value& value, const Value& other) {
    if (const Term* term = value.As<Term>()) return std::optional(*term);
    return AsInteger(other) ? AsInteger(value) : std::nullopt;
  };
  const std::optional<Term> left = number(a, b);
  const std::optional<Term> right = number(b, a);
  const bool divides = op == Op::kDivide || op == Op::kRemainder || op == Op::kFloorDivide;
  if (divides && right && AsInteger(b) && (!left || AsInteger(a))) {
    Require(Premise::Kind::kDivisor, terms().Cast(Type::kBool, *right));
  }
  return left && right ? Value(terms().Apply(op, *left, *right)) : NewData();
}

Value Interpreter::Choose(const Value& condition, const Value& yes, const Value& no) {
  const Term* choice = condition.As<Term>();
  if (choice == nullptr || yes.As<Term>() == nullptr || no.As<Term>() == nullptr) return NewData();
  const Node test = terms()[*choice];
  if (test.op == Op::kLess && test.operand[0] == *no.As<Term>() &&
      test.operand[1] == terms().Constant(0)) {
    const Term holds = terms().Tidy(ForEveryLane(terms().Implies(when_, terms().Not(*choice))));
    trace_.premises.push_back({Premise::Kind::kUnwrapped, holds});
  }
  return terms().Select(*choice, *yes.As<Term>(), *no.As<Term>());
}

std::optional<Value> Interpreter::CallCast(const Invocation& call) {
  if (call.arguments.size() != 1) return std::nullopt;
  const std::string_view name = call.name;
  if (IsOneOf(name, {"static_cast", "convert", "Vectorized", "VectorizedN", "to"})) {
    return Convert(FirstTemplateArgument(call.full_name), call[0]);
  }
  if (TypeNamed(name)) return Convert(name, call[0]);
  const bool changes_nothing =
      IsOneOf(name, {"decltype", "move", "data", "array", "VecMask", "cast", "reinterpret_cast",
                     "inductor_vec_mask_cast", "C10_LIKELY", "C10_UNLIKELY"});
  return changes_nothing ? std::optional(call[0]) : std::nullopt;
}

std::optional<Value> Interpreter::CallMath(const Invocation& call) {
  const std::string_view name = call.name;
  if (call.arguments.size() == 2) {
    const auto apply = [&](Op op) { return Apply(op, call[0], call[1]); };
    if (IsOneOf(name, {"min", "minimum", "min_propagate_nan", "clamp_max"})) return apply(Op::kMin);
    if (IsOneOf(name, {"max", "maximum", "max_propagate_nan", "clamp_min"})) return apply(Op::kMax);
    if (name == "div_floor_integer") return apply(Op::kFloorDivide);
    if (name == "mod") return apply(Op::kRemainder);
    if (name == "pow") return apply(Op::kPower);
  }
  if (name == "blendv") return Choose(call[2], call[1], call[0]);
  if (call.arguments.size() != 1 || call[0].As<Term>() == nullptr) return std::nullopt;

  Terms& t = terms();
  const Term x = *call[0].As<Term>();
  if (name == "abs") return t.Apply(Op::kAbs, x);
  if (name == "neg") return t.Negate(x);
  if (name == "floor") return t.Apply(Op::kFloor, x);
  if (name == "ceil") return t.Negate(t.Apply(Op::kFloor, t.Negate(x)));
  if (name == "trunc") return t.Cast(t[x].type, t.Cast(Type::kInteger, x));
  if (name == "sqrt") return t.Apply(Op::kPower, x, t.Constant(0.5, Type::kDouble));
  if (IsOneOf(name, {"nearbyint", "lrint", "round"})) return t.Apply(Op::kRound, x);
  return std::nullopt;
}

}  // namespace aoti::formats::bounds
