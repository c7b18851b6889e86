// Goes once through generated code, with a counter in place of each loop's variable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/bounds/syntax.h"
#include "formats/bounds/trace.h"
#include "formats/bounds/value.h"

namespace aoti::formats::bounds {

// A call. A method's object is its first argument.
struct Invocation {
  // Data beyond the last.
  const Value& operator[](size_t index) const;

  std::string_view full_name;  // "at::vec::Vectorized<float>::loadu".
  std::string_view name;       // "loadu".
  std::vector<Value> arguments;
  const Syntax* syntax;
};

// Knows the language and its arithmetic. What the functions do is for a subclass to say.
class Interpreter {
 public:
  // `when` is the condition under which the code runs, and `bytes` is its length.
  Interpreter(Trace& trace, Term when, size_t bytes);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  virtual ~Interpreter() = default;

  // These throw Unreadable.
  Value Evaluate(const Syntax& expression);
  void Execute(const Syntax& statement);

  void Declare(std::string_view name, Value value);

 protected:
  struct Loop {
    Term when;  // Just outside it.
    Term variable;
    Term end;
    Term step;
  };

  // Narrows the condition until the end of a scope.
  class Assuming {
   public:
    Assuming(Interpreter& interpreter, const Value& condition);
    Assuming(const Assuming&) = delete;
    Assuming& operator=(const Assuming&) = delete;
    ~Assuming() { when_ = outer_; }

   private:
    Term& when_;
    Term outer_;
  };

  // For a function that is not arithmetic.
  virtual Value Call(const Invocation& call) = 0;
  virtual Value Read(const Pointer& /*element*/) { return NewData(); }
  // The value of a new variable.
  virtual Value Initial(std::string_view /*name*/, Value value) { return value; }
  // `loops` are those that the variable is declared outside of.
  virtual void Accumulate(const Syntax& /*value*/, std::span<const Loop> /*loops*/) {}
  virtual void AssignElement(std::string_view /*array*/, const Value& /*value*/) {}
  virtual Term ForEveryLane(Term holds) { return holds; }
  virtual void Skip(const Syntax& /*unread*/) { throw Unreadable(); }

  void Redefine(std::string_view name, Value value);
  Data NewData() { return {.identity = ++last_identity_}; }
  // Also gives data that a check has held to a range, as a counter.
  std::optional<Term> AsInteger(const Value& value) const;
  // Takes it that the code goes on only if `condition` is true.
  void Check(const Value& condition);
  // One that no loop in progress has.
  Term NewCounter(Term count);
  Value AtLane(const Value& vector, const Value& lane);
  void Require(Premise::Kind kind, Term holds);
  void RequireSize(Term size, Premise::Kind kind = Premise::Kind::kSize);

  Trace& trace() { return trace_; }
  Terms& terms() { return trace_.terms; }
  Term when() const { return when_; }
  std::span<const Loop> loops() const { return loops_; }
  // Whether data decides if the code runs, or how often.
  bool is_conditional() const { return branches_ != 0; }

 private:
  struct Variable {
    Value value;
    size_t loops = 0;  // Around its declaration.
  };
  class Scope;

  void ExecuteDeclaration(const Syntax& declaration);
  void ExecuteIf(const Syntax& branch);
  void ExecuteFor(const Syntax& loop);
  Value Lookup(std::string_view name);
  Value EvaluateUnary(const Syntax& expression);
  Value EvaluateBinary(const Syntax& expression);
  Value EvaluateChoice(const Syntax& expression);
  Value EvaluateElement(const Syntax& expression);
  Value EvaluateCall(const Syntax& expression);
  Value Assign(const Syntax& target, const Syntax* source);
  Value RunLambda(const Syntax& body);

  // In arithmetic.cc.
  Value Number(std::string_view literal);
  Value Convert(std::string_view type, const Value& value);
  Value Negation(const Value& condition);
  Value Operate(std::string_view sign, const Value& a, const Value& b);
  Value Connect(bool is_and, const Value& a, const Value& b);
  Value Compare(std::string_view sign, const Value& a, const Value& b);
  Value Apply(Op op, const Value& a, const Value& b);
  Value Choose(const Value& condition, const Value& yes, const Value& no);
  std::optional<Value> CallCast(const Invocation& call);
  std::optional<Value> CallMath(const Invocation& call);

  Trace& trace_;
  Term when_;
  int64_t steps_left_;
  int depth_ = 0;
  int branches_ = 0;
  uint32_t last_identity_ = 0;
  size_t counters_ = 0;
  std::unordered_map<std::string_view, std::vector<Variable>> variables_;
  std::vector<std::vector<Variable>*> declared_;
  std::unordered_map<uint32_t, Term> checked_;  // By the data's identity.
  std::vector<Loop> loops_;
  std::vector<Value> returned_;
};

}  // namespace aoti::formats::bounds
