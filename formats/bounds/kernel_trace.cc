#include "formats/bounds/kernel_trace.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <vector>

#include "base/source_text.h"
#include "formats/bounds/interpreter.h"

namespace aoti::formats::bounds {
namespace {

constexpr std::string_view kKernelStart = "extern \"C\"";

constexpr size_t kLaneNumber = size_t{1} << 40;  // Beyond those of other counters.

// These take a maximum only to keep an exponential small.
constexpr auto kDefinedWhenEmpty = std::to_array<std::string_view>({"softmax", "logsumexp"});

// "f<float, g(1, 2), 3>" has three.
std::vector<std::string_view> TemplateArguments(std::string_view name) {
  std::vector<std::string_view> arguments;
  size_t start = name.find('<') + 1;
  int depth = 0;
  for (size_t at = start; at < name.size(); ++at) {
    const char c = name[at];
    if (depth == 0 && (c == ',' || c == '>')) {
      arguments.push_back(name.substr(start, at - start));
      start = at + 1;
    }
    depth += static_cast<int>(c == '<' || c == '(') - static_cast<int>(c == '>' || c == ')');
  }
  return arguments;
}

class KernelReader final : public Interpreter {
 public:
  KernelReader(Trace& trace, size_t bytes, Step& step)
      : Interpreter(trace, step.when, bytes), step_(step) {}

 private:
  Value Read(const Pointer& element) override {
    Record(element, terms().Constant(0));
    return NewData();
  }

  Value Call(const Invocation& call) override {
    const std::string_view name = call.name;
    if (name.ends_with("TORCH_CHECK")) {
      Check(call[0]);
    } else if (name == "store") {
      Store(call[0], call[1], call[2]);
    } else if (name.starts_with("loadu") || name == "from") {
      return Load(call);
    } else if (name == "transpose_mxn") {
      Transpose(call);
    } else if (name == "atomic_add" || name == "atomic_add_vec") {
      AtomicAdd(call);
    } else {
      return CallOnVectors(call);
    }
    return NewData();
  }

  // Only lanes before the loop's end are in use.
  Term ForEveryLane(Term holds) override {
    const Loop loop = VectorLoop();
    const Term lane = terms().Counter(loop.step, OtherIdentity(kLaneNumber));
    return terms().Implies(terms().Less(terms().Add(loop.variable, lane), loop.end),
                           terms().Replace(holds, terms().Lane(), lane));
  }

  Value CallOnVectors(const Invocation& call) {
    if (std::ranges::any_of(call.arguments, &Value::As<Pointer>)) throw Unreadable();
    const std::string_view name = call.name;
    if (name == "is_masked") return AtLane(call[0], call[1]);
    if (name == "all_masked") return call[0].As<Data>() != nullptr ? call[0] : NewData();
    // In a loop's tail, only the second operand's lanes are in use.
    if (name == "set") return call[1];
    const Term* first = call[0].As<Term>();
    if (name == "all_zero" && first != nullptr) {
      return terms().Not(terms().Replace(*first, terms().Lane(), NewCounter(VectorLoop().step)));
    }
    if (name == "arange" && first != nullptr && call[1].As<Term>() != nullptr) {
      return terms().Add(*first, terms().Multiply(*call[1].As<Term>(), terms().Lane()));
    }
    return NewData();
  }

  // loadu(pointer), loadu(pointer, count), mask.loadu(pointer), or VecMask::from of any of these.
  Value Load(const Invocation& call) {
    if (const Pointer* pointer = call[0].As<Pointer>()) {
      RecordVector(*pointer, call[1]);
    } else if (const Pointer* masked = call[1].As<Pointer>()) {
      const Assuming selected(*this, call[0]);
      RecordVector(*masked, call[2]);
    } else if (const Cell* array = call[0].As<Cell>()) {
      return **array;
    } else if (call.name == "from") {
      const Term* term = call[0].As<Term>();
      return term != nullptr ? terms().Cast(Type::kBool, *term) : call[0];
    }
    return NewData();
  }

  void Store(const Value& vector, const Value& destination, const Value& count) {
    if (const Pointer* pointer = destination.As<Pointer>()) return RecordVector(*pointer, count);
    const Cell* array = destination.As<Cell>();
    if (array != nullptr) **array = vector.As<Cell>() == nullptr ? vector : NewData();
  }

  // transpose_mxn<T, M, N>(from, from_step, to, to_step), or with M and N as further arguments.
  void Transpose(const Invocation& call) {
    const std::vector<std::string_view> fixed = TemplateArguments(call.full_name);
    const auto place = [&](size_t axis) {
      std::optional<Term> count = AsInteger(call[4 + axis]);
      if (call.arguments.size() == 4 && fixed.size() > 2) {
        const std::optional<Syntax> literal = ParseExpression(fixed[1 + axis]);
        if (literal) count = AsInteger(Evaluate(*literal));
      }
      if (!count) throw Unreadable();
      return std::pair(NewCounter(*count), *count);
    };
    const auto [row, rows] = place(0);
    const auto [column, columns] = place(1);
    const Assuming in_tile(*this,
                           terms().And(terms().Less(row, rows), terms().Less(column, columns)));
    const auto record = [&](size_t argument, Term outer, Term inner) {
      if (const Cell* array = call[argument].As<Cell>()) **array = NewData();
      const Pointer* pointer = call[argument].As<Pointer>();
      if (pointer == nullptr) return;
      const std::optional<Term> step = AsInteger(call[argument + 1]);
      if (!step) throw Unreadable();
      Record(*pointer, terms().Add(terms().Multiply(*step, outer), inner));
    };
    record(0, row, column);
    record(2, column, row);
  }

  // atomic_add(address, value), or atomic_add_vec(pointer, indices, values).
  void AtomicAdd(const Invocation& call) {
    const Pointer* pointer = call[0].As<Pointer>();
    if (pointer == nullptr) return;
    if (call.name == "atomic_add") return Record(*pointer, terms().Constant(0));
    RecordLanes(*pointer, AsInteger(call[1]), call[3]);
  }

  void Accumulate(const Syntax& value, std::span<const Loop> over) override {
    if (value.kind != Syntax::Kind::kCall || over.empty()) return;
    const std::string_view function = BareName(value[0].text);
    if (function == "cascade_sum_combine") {
      Term& length = trace().long_sums.emplace_back(terms().Constant(1));
      for (const Loop& loop : over) length = terms().Multiply(length, loop.end);
    }
    const bool is_extreme = Contains(function, "max") || Contains(function, "min");
    if (!is_extreme || step_.StemsFrom(kDefinedWhenEmpty)) return;
    for (const Loop& loop : over) {
      const Term runs = terms().Less(terms().Constant(0), loop.end);
      if (terms()[runs].varies == 0) continue;
      trace().premises.push_back(
          {Premise::Kind::kExtreme, terms().Implies(over.front().when, runs)});
    }
  }

  // The innermost loop that steps by a vector. Without one, a vector has one lane.
  Loop VectorLoop() {
    const Term one = terms().Constant(1);
    for (const Loop& loop : std::views::reverse(loops())) {
      if (loop.step != one) return loop;
    }
    return {when(), terms().Constant(0), one, one};
  }

  void RecordVector(const Pointer& first, const Value& count) {
    RecordLanes(first, terms().Lane(), count);
  }

  // A masked load has no count, even in a loop's tail. Lanes past the loop's end are then unused.
  void RecordLanes(const Pointer& base, std::optional<Term> offsets, const Value& count) {
    const std::optional<Term> given = AsInteger(count);
    const Loop loop = VectorLoop();
    const Term lanes = given.value_or(loop.step);
    const Term lane = terms().Counter(lanes, OtherIdentity(kLaneNumber));
    const Assuming in_use(*this, given ? terms().Less(terms().Constant(0), lanes)
                                       : terms().Less(terms().Add(loop.variable, lane), loop.end));
    Record(base, offsets);
    Access& access = step_.accesses.back();
    access.when = terms().Replace(access.when, terms().Lane(), lane);
    if (access.index) access.index = terms().Replace(*access.index, terms().Lane(), lane);
  }

  void Record(const Pointer& base, std::optional<Term> offset) {
    Access access{.tensor = base.tensor, .when = when()};
    if (base.offset && offset) access.index = terms().Add(*base.offset, *offset);
    step_.accesses.push_back(access);
  }

  Step& step_;
};

}  // namespace

Kernels FindKernels(std::string_view source) {
  Kernels kernels;
  while (SkipPast(source, kKernelStart)) {
    const std::string_view text = source.substr(0, Find(source, kKernelStart));
    const size_t bracket = text.find('(');
    const size_t end_of_head = text.find_first_of("{;");
    if (end_of_head == std::string_view::npos || bracket > end_of_head) continue;
    if (text[end_of_head] == '{') kernels[BareName(text.substr(0, bracket))] = text.substr(bracket);
  }
  return kernels;
}

bool TraceKernel(std::string_view text, std::span<const Value> arguments, Step& step,
                 Trace& trace) {
  const std::optional<Function> kernel = ParseFunction(text);
  if (!kernel || kernel->parameters.size() != arguments.size()) return false;
  const size_t premises = trace.premises.size();
  try {
    KernelReader reader(trace, text.size(), step);
    for (size_t i = 0; i < arguments.size(); ++i) {
      reader.Declare(kernel->parameters[i].text, arguments[i]);
    }
    reader.Execute(kernel->body);
    return true;
  } catch (const Unreadable&) {
    step.accesses.clear();
    trace.premises.resize(premises);
    return false;
  }
}

}  // namespace aoti::formats::bounds
