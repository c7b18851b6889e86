#include "formats/bounds/interpreter.h"

#include <memory>
#include <utility>

namespace aoti::formats::bounds {
namespace {

using Kind = Syntax::Kind;

// A lambda may be called from several places, so code can take more steps than it has tokens.
constexpr int64_t kStepsPerByte = 16;
constexpr int kMaxDepth = 800;

bool Assigns(std::string_view sign) {
  return sign.ends_with('=') && sign != "==" && sign != "!=" && sign != "<=" && sign != ">=";
}

// Counts something for a scope.
class Counted {
 public:
  explicit Counted(int& count) : count_(++count) {}
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  int& count_;
};

}  // namespace

const Value& Invocation::operator[](size_t index) const {
  static const Value absent;
  return index < arguments.size() ? arguments[index] : absent;
}

// What a block declares, checks or counts ends with it.
class Interpreter::Scope {
 public:
  explicit Scope(Interpreter& interpreter)
      : interpreter_(interpreter),
        when_(interpreter.when_),
        declared_(interpreter.declared_.size()) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  ~Scope() {
    interpreter_.when_ = when_;
    for (auto& declared = interpreter_.declared_; declared.size() > declared_;) {
      declared.back()->pop_back();
      declared.pop_back();
    }
  }

 private:
  Interpreter& interpreter_;
  Term when_;
  size_t declared_;
};

Interpreter::Assuming::Assuming(Interpreter& interpreter, const Value& condition)
    : when_(interpreter.when_), outer_(when_) {
  if (const Term* term = condition.As<Term>()) {
    when_ = interpreter.terms().And(when_, *term);
  } else if (const Data* data = condition.As<Data>(); data != nullptr && data->implies) {
    when_ = interpreter.terms().And(when_, *data->implies);
  }
}

Interpreter::Interpreter(Trace& trace, Term when, size_t bytes)
    : trace_(trace), when_(when), steps_left_(static_cast<int64_t>(bytes + 1) * kStepsPerByte) {}

void Interpreter::Declare(std::string_view name, Value value) {
  std::vector<Variable>& namesakes = variables_[name];
  namesakes.push_back({std::move(value), loops_.size()});
  declared_.push_back(&namesakes);
}

void Interpreter::Redefine(std::string_view name, Value value) {
  std::vector<Variable>& namesakes = variables_[name];
  if (!namesakes.empty()) namesakes.back().value = std::move(value);
}

void Interpreter::Execute(const Syntax& statement) {
  const Counted level(depth_);
  if (depth_ > kMaxDepth || --steps_left_ < 0) throw Unreadable();
  switch (statement.kind) {
    case Kind::kDeclaration:
      return ExecuteDeclaration(statement);
    case Kind::kBlock: {
      const Scope scope(*this);
      for (const Syntax& each : statement.children) Execute(each);
      return;
    }
    case Kind::kIf:
      return ExecuteIf(statement);
    case Kind::kFor:
      return ExecuteFor(statement);
    case Kind::kReturn:
      return returned_.push_back(statement.size() != 0 ? Evaluate(statement[0]) : Value());
    case Kind::kUnread:
      return Skip(statement);
    default:
      Evaluate(statement);
  }
}

void Interpreter::ExecuteDeclaration(const Syntax& declaration) {
  Value value = declaration.size() > 1 ? Convert(declaration[0].text, Evaluate(declaration[1]))
                                       : Value(std::make_shared<Value>(NewData()));
  Declare(declaration.text, Initial(declaration.text, std::move(value)));
}

void Interpreter::ExecuteIf(const Syntax& branch) {
  const Value condition = Evaluate(branch[0]);
  const Counted conditional(branches_);
  for (size_t arm = 1; arm < branch.size(); ++arm) {
    const Assuming taken(*this, arm == 1 ? condition : Negation(condition));
    Execute(branch[arm]);
  }
}

// for (int64_t x0 = start; x0 < end; x0 += step)
void Interpreter::ExecuteFor(const Syntax& loop) {
  const Scope scope(*this);
  const Counted conditional(branches_);
  const Syntax& head = loop[0];
  const Syntax& test = loop[1];
  const Syntax& next = loop[2];
  if (head.kind != Kind::kDeclaration || head.size() < 2 || test.kind != Kind::kBinary ||
      test.text != "<" || test[0].text != head.text || (next.text != "+=" && next.text != "++") ||
      next.size() == 0 || next[0].text != head.text) {
    return Skip(loop);
  }
  const Term one = terms().Constant(1);
  const std::optional<Term> start = AsInteger(Evaluate(head[1]));
  const std::optional<Term> end = AsInteger(Evaluate(test[1]));
  const std::optional<Term> step = next.size() > 1 ? AsInteger(Evaluate(next[1])) : one;
  if (!start || !end || !step) {
    Declare(head.text, NewData());
    return Execute(loop[3]);
  }

  RequireSize(*end);
  const Term span = terms().Add(terms().Subtract(*end, *start), terms().Subtract(*step, one));
  const Term count = terms().Apply(Op::kFloorDivide, span, *step);
  const Term counter = terms().Counter(count, LoopIdentity(loops_.size(), *step == one));
  const Term variable = terms().Add(*start, terms().Multiply(*step, counter));
  loops_.push_back({when_, variable, *end, *step});
  if (terms()[count].op != Op::kConstant || terms()[count].value <= 0) {
    when_ = terms().And(when_, terms().Less(counter, count));
  }
  Declare(head.text, variable);
  Execute(loop[3]);
  loops_.pop_back();
}

Term Interpreter::NewCounter(Term count) {
  return terms().Counter(count, OtherIdentity(counters_++));
}

Value Interpreter::Evaluate(const Syntax& expression) {
  const Counted level(depth_);
  if (depth_ > kMaxDepth || --steps_left_ < 0) throw Unreadable();
  switch (expression.kind) {
    case Kind::kNumber:
      return Number(expression.text);
    case Kind::kName:
      return Lookup(expression.text);
    case Kind::kUnary:
      return EvaluateUnary(expression);
    case Kind::kBinary:
      return EvaluateBinary(expression);
    case Kind::kChoice:
      return EvaluateChoice(expression);
    case Kind::kCall:
      return EvaluateCall(expression);
    case Kind::kElement: {
      Value element = EvaluateElement(expression);
      const Pointer* pointer = element.As<Pointer>();
      return pointer != nullptr ? Read(*pointer) : element;
    }
    case Kind::kCast:
      return Convert(expression.text, Evaluate(expression[0]));
    case Kind::kList: {
      std::vector<Value> items;
      items.reserve(expression.size());
      for (const Syntax& item : expression.children) items.push_back(Evaluate(item));
      return std::make_shared<const std::vector<Value>>(std::move(items));
    }
    case Kind::kLambda:
      return Lambda{&expression[0]};
    default:
      for (const Syntax& part : expression.children) Evaluate(part);
      return NewData();
  }
}

Value Interpreter::Lookup(std::string_view name) {
  const auto found = variables_.find(name);
  if (found != variables_.end() && !found->second.empty()) return found->second.back().value;
  if (name == "true" || name == "false")
    return terms().Constant(name == "true" ? 1 : 0, Type::kBool);
  if (name == "nullptr") return std::make_shared<const std::vector<Value>>();
  return NewData();
}

Value Interpreter::EvaluateUnary(const Syntax& expression) {
  const std::string_view sign = expression.text;
  if (sign == "++" || sign == "--") return Assign(expression[0], nullptr);
  if (sign == "&" && expression[0].kind == Kind::kElement) return EvaluateElement(expression[0]);
  Value operand = Evaluate(expression[0]);
  if (sign == "&" || sign == "+") return operand;
  if (sign == "-") return Apply(Op::kMultiply, terms().Constant(-1), operand);
  if (sign == "*") {
    const Pointer* pointer = operand.As<Pointer>();
    return pointer != nullptr ? Read(*pointer) : NewData();
  }
  const Term* term = operand.As<Term>();
  const bool is_logical = sign == "!" || (term != nullptr && terms()[*term].type == Type::kBool);
  return is_logical ? Negation(operand) : NewData();
}

Value Interpreter::EvaluateBinary(const Syntax& expression) {
  const std::string_view sign = expression.text;
  if (Assigns(sign)) return Assign(expression[0], &expression[1]);
  const Value left = Evaluate(expression[0]);
  if (sign != "&&" && sign != "||") return Operate(sign, left, Evaluate(expression[1]));
  const Assuming undecided(*this, sign == "&&" ? left : Negation(left));
  return Connect(sign == "&&", left, Evaluate(expression[1]));
}

Value Interpreter::EvaluateChoice(const Syntax& expression) {
  const Value condition = Evaluate(expression[0]);
  const auto arm = [&](size_t index, const Value& taken) {
    const Assuming assuming(*this, taken);
    return Evaluate(expression[index]);
  };
  const Value yes = arm(1, condition);
  return Choose(condition, yes, arm(2, Negation(condition)));
}

// Of a pointer, it gives the element's address.
Value Interpreter::EvaluateElement(const Syntax& expression) {
  const Value array = Evaluate(expression[0]);
  const Value index = Evaluate(expression[1]);
  if (array.As<Pointer>() != nullptr) return Operate("+", array, index);

  const Term* term = index.As<Term>();
  const Node place = term != nullptr ? terms()[*term] : Node{.value = -1};
  if (place.op == Op::kConstant && place.value >= 0 && place.value < INT32_MAX) {
    const auto at = static_cast<size_t>(place.value);
    if (const List* list = array.As<List>()) return at < (*list)->size() ? (**list)[at] : NewData();
    if (const auto* dims = array.As<InputDims>()) return trace_.Give({dims->kind, dims->input, at});
  }
  return array.As<Cell>() != nullptr ? AtLane(array, index) : NewData();
}

Value Interpreter::AtLane(const Value& vector, const Value& lane) {
  const Term* place = lane.As<Term>();
  if (place == nullptr) return NewData();
  const auto at_place = [&](Term term) { return terms().Replace(term, terms().Lane(), *place); };
  if (const Term* term = vector.As<Term>()) return at_place(*term);
  Data data = vector.As<Data>() != nullptr ? *vector.As<Data>() : NewData();
  if (data.implies) data.implies = at_place(*data.implies);
  return data;
}

// A loop is read once, so a variable that changes is data from then on.
Value Interpreter::Assign(const Syntax& target, const Syntax* source) {
  const Value value = source != nullptr ? Evaluate(*source) : Value();
  if (target.kind == Kind::kName) {
    const auto found = variables_.find(target.text);
    if (found == variables_.end() || found->second.empty()) return NewData();
    Variable& variable = found->second.back();
    if (variable.value.As<Pointer>() != nullptr) throw Unreadable();
    if (source != nullptr) Accumulate(*source, loops().subspan(variable.loops));
    return variable.value = NewData();
  }
  if (target.kind != Kind::kElement || target[0].kind != Kind::kName) return Evaluate(target);
  AssignElement(target[0].text, value);
  const Value array = Lookup(target[0].text);
  const Cell* cell = std::get_if<Cell>(&array);
  if (cell == nullptr) return Evaluate(target);

  // tmpbuf[x0_inner] = ..., in a loop over the lanes.
  const std::optional<Term> lane = AsInteger(Evaluate(target[1]));
  const bool fills = lane && terms()[*lane].op == Op::kCounter;
  const Term* term = value.As<Term>();
  const Data* data = value.As<Data>();
  if (fills && term != nullptr) return **cell = terms().Replace(*term, *lane, terms().Lane());
  return **cell = fills && data != nullptr ? Data{.identity = data->identity} : NewData();
}

Value Interpreter::EvaluateCall(const Syntax& expression) {
  const Syntax& callee = expression[0];
  if (callee.kind == Kind::kLambda) return RunLambda(callee[0]);
  if (callee.kind == Kind::kName && expression.size() == 1) {
    const Value named = Lookup(callee.text);
    if (const Lambda* lambda = named.As<Lambda>()) return RunLambda(*lambda->body);
  }
  Invocation call{callee.text, BareName(callee.text), {}, &expression};
  call.arguments.reserve(expression.size());
  if (callee.kind == Kind::kMember) call.arguments.push_back(Evaluate(callee[0]));
  for (size_t i = 1; i < expression.size(); ++i) call.arguments.push_back(Evaluate(expression[i]));
  if (std::optional<Value> result = CallCast(call)) return *std::move(result);
  if (std::optional<Value> result = CallMath(call)) return *std::move(result);
  return Call(call);
}

Value Interpreter::RunLambda(const Syntax& body) {
  const size_t outer = returned_.size();
  Execute(body);
  Value result = returned_.size() == outer + 1 ? returned_.back() : NewData();
  returned_.resize(outer);
  return result;
}

std::optional<Term> Interpreter::AsInteger(const Value& value) const {
  if (const Term* term = value.As<Term>()) {
    return trace_.terms[*term].type <= Type::kInteger ? std::optional(*term) : std::nullopt;
  }
  const Data* data = value.As<Data>();
  const auto found = data != nullptr ? checked_.find(data->identity) : checked_.end();
  return found != checked_.end() ? std::optional(found->second) : std::nullopt;
}

void Interpreter::Check(const Value& condition) {
  const Data* data = condition.As<Data>();
  if (data == nullptr || !data->limits) return;
  const auto [identity, end] = *data->limits;
  checked_.insert_or_assign(identity, NewCounter(end));
  when_ = terms().And(when_, terms().Less(terms().Constant(0), end));
}

void Interpreter::Require(Premise::Kind kind, Term holds) {
  if (terms()[holds].varies == 0 || terms()[holds].moves()) return;
  trace_.premises.push_back({kind, terms().Implies(when_, holds)});
}

void Interpreter::RequireSize(Term size, Premise::Kind kind) {
  if (terms()[size].op == Op::kGiven) return;
  Require(kind, terms().AtMost(terms().Constant(0), size));
}

}  // namespace aoti::formats::bounds
