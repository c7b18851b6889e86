#include "formats/bounds/run_trace.h"

#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/source_text.h"
#include "formats/bounds/interpreter.h"
#include "formats/bounds/kernel_trace.h"

namespace aoti::formats::bounds {
namespace {

constexpr std::string_view kOrigins = "Source Nodes: [";

// Each returns its first argument, in another wrapping.
constexpr auto kWrappers = std::to_array<std::string_view>({
    "RAIIAtenTensorHandle",
    "begin",
    "borrow_arrayref_tensor_as_tensor",
    "cbegin",
    "convert_arrayref_tensor_to_tensor",
    "copy_arrayref_tensor_to_tensor",
    "expensive_copy_to_tensor_if_needed",
    "get",
    "release",
    "temporary_reference",
    "tensor",
    "unwrap_raii_handle_if_needed",
    "wrap_with_raii_handle_if_needed",
});

// Each gives, through its second argument, a tensor with the layout of its first.
constexpr auto kAliases = std::to_array<std::string_view>({
    "aoti_torch_assign_tensors_out",
    "aoti_torch_clone_preserve_strides",
    "aoti_torch_new_tensor_handle",
});

void Fill(const Value& address, Value value) {
  if (const Cell* cell = address.As<Cell>()) **cell = std::move(value);
}

List ListOf(std::span<const Term> terms) {
  return std::make_shared<const std::vector<Value>>(terms.begin(), terms.end());
}

// The sizes or the strides.
Value DimsOf(const Trace& trace, TensorId id, Given::Kind kind, size_t num_inputs) {
  if (const std::optional<Layout>& layout = trace.tensors[id].layout) {
    return ListOf(kind == Given::Kind::kSize ? layout->sizes : layout->strides);
  }
  return id < num_inputs ? Value(InputDims{id, kind}) : Value();
}

class RunReader final : public Interpreter {
 public:
  RunReader(const ModelText& text, const WrapperSource& source, bool only_dynamic, Trace& trace)
      : Interpreter(trace, trace.terms.True(), text.run_impl.size()),
        kernels_(FindKernels(text.kernels)),
        unscanned_(text.run_impl.data()),
        num_inputs_(source.argument_names.size()),
        only_dynamic_(only_dynamic) {
    for (size_t i = 0; i < num_inputs_; ++i) named_[source.argument_names[i]] = i;
    for (const WeightSpec& weight : source.weights) {
      Layout layout;
      for (const int64_t size : weight.shape) layout.sizes.push_back(Constant(size));
      for (const int64_t stride : weight.strides) layout.strides.push_back(Constant(stride));
      const bool is_known =
          weight.layout == "strided" && weight.shape.size() == weight.strides.size();
      named_[weight.name] = trace.AddRoot(is_known ? std::optional(layout) : std::nullopt);
    }
  }

 private:
  Term Constant(int64_t value) { return terms().Constant(static_cast<double>(value)); }

  // However a version of PyTorch unpacks the inputs and weights, it keeps their names.
  Value Initial(std::string_view name, Value value) override {
    const auto found = named_.find(name);
    return found != named_.end() ? Handle{found->second} : value;
  }

  void AssignElement(std::string_view array, const Value& value) override {
    const Handle* handle = value.As<Handle>();
    if (array == "output_handles" && handle != nullptr) trace().outputs.push_back(handle->tensor);
  }

  // Bookkeeping in an unknown form does no harm.
  void Skip(const Syntax& unread) override {
    if (unread.kind != Syntax::Kind::kUnread || Contains(unread.text, "data_ptr"))
      throw Unreadable();
  }

  Value Call(const Invocation& call) override {
    const std::string_view name = call.name;
    if (std::ranges::find(kWrappers, name) != kWrappers.end()) return call[0];
    if (name == "reset") return {};
    if (std::optional<Value> answer = Query(call)) return *std::move(answer);
    if (std::optional<Value> tensor = MakeTensor(call)) return *std::move(tensor);
    if (name == "assert_size_stride") {
      LearnLayout(call);
    } else if (std::ranges::any_of(call.arguments, &Value::As<Pointer>)) {
      CallKernel(call);
    } else if (name.starts_with("aoti_torch_") || name.starts_with("call_")) {
      CallOperator(call);
    }
    return NewData();
  }

  std::optional<Value> Query(const Invocation& call) {
    const std::string_view name = call.name;
    const Handle* handle = call[0].As<Handle>();
    if (name == "size") return Find();
    Value answer;
    if (name == "aoti_torch_item_int64" || name == "aoti_torch_item_int32") {
      answer = Find();
    } else if (name.ends_with("data_ptr") || name == "get_data_ptr_wrapper") {
      if (handle != nullptr) answer = Pointer{handle->tensor, Constant(0), {}};
      if (handle == nullptr) answer = Pointer{trace().AddRoot(std::nullopt), Constant(0), {}};
    } else if (name == "sizes" || name == "aoti_torch_get_sizes") {
      if (handle != nullptr)
        answer = DimsOf(trace(), handle->tensor, Given::Kind::kSize, num_inputs_);
    } else if (name == "strides" || name == "aoti_torch_get_strides") {
      if (handle != nullptr)
        answer = DimsOf(trace(), handle->tensor, Given::Kind::kStride, num_inputs_);
    } else if (!name.starts_with("aoti_torch_get_")) {
      return std::nullopt;
    }
    Fill(call[1], answer);
    return answer;
  }

  // Such numbers are told apart by their order, which a branch would leave open.
  Value Find() {
    lost_count_ |= is_conditional();
    if (lost_count_) return NewData();
    return trace().Give({.kind = Given::Kind::kFound, .dim = trace().num_found++});
  }

  std::optional<Value> MakeTensor(const Invocation& call) {
    const std::string_view name = call.name;
    Value tensor;
    if (name.starts_with("aoti_torch_empty_strided") || name == "ArrayRefTensor") {
      tensor = Allocate(call[1], call[2]);
    } else if (name == "aoti_torch__alloc_from_pool") {
      tensor = Allocate(call[4], call[5]);
    } else if (name == "reinterpret_tensor_wrapper" || name == "aoti_torch__reinterpret_tensor") {
      tensor = MakeView(call);
    } else if (std::ranges::find(kAliases, name) != kAliases.end()) {
      if (const Handle* handle = call[0].As<Handle>()) tensor = *handle;
    } else {
      return std::nullopt;
    }
    if (name.starts_with("aoti_torch_") && !call.arguments.empty()) {
      Fill(call.arguments.back(), tensor);
    }
    return tensor;
  }

  std::optional<Layout> ReadLayout(const Value& sizes, const Value& strides) {
    const auto read = [&](const Value& list, std::vector<Term>& numbers) {
      if (list.As<List>() == nullptr) return false;
      for (const Value& item : **list.As<List>()) {
        const std::optional<Term> number = AsInteger(item);
        if (!number) return false;
        numbers.push_back(*number);
      }
      return numbers.size() <= kMaxRank;
    };
    Layout layout;
    if (!read(sizes, layout.sizes) || !read(strides, layout.strides) ||
        layout.sizes.size() != layout.strides.size()) {
      return std::nullopt;
    }
    for (const Term size : layout.sizes) RequireSize(size);
    return layout;
  }

  Handle Allocate(const Value& sizes, const Value& strides) {
    return {trace().AddRoot(ReadLayout(sizes, strides))};
  }

  // (base, rank, sizes, strides, offset)
  Handle MakeView(const Invocation& call) {
    std::optional<Layout> layout = ReadLayout(call[2], call[3]);
    const Handle* base = call[0].As<Handle>();
    const std::optional<Term> offset = AsInteger(call[4]);
    if (base == nullptr || !offset || !layout) return {trace().AddRoot(std::nullopt)};

    Term has_elements = when();
    Term index = *offset;
    for (size_t d = 0; d < layout->sizes.size(); ++d) {
      const Term size = layout->sizes[d];
      has_elements = terms().And(has_elements, terms().Less(Constant(0), size));
      index = terms().Add(index, terms().Multiply(layout->strides[d],
                                                  terms().Counter(size, LoopIdentity(d, true))));
    }
    trace().steps.push_back({.kind = Step::Kind::kView,
                             .name = call.name,
                             .origins = OriginsOf(call),
                             .when = when(),
                             .operands = {{base->tensor, {}}},
                             .accesses = {{base->tensor, has_elements, index}}});
    const TracedTensor from = trace().tensors[base->tensor];
    trace().tensors.push_back(
        {from.root, terms().Add(from.offset, *offset), std::move(layout), {}});
    return {trace().tensors.size() - 1};
  }

  // This is all that the source says of what an operator returns.
  void LearnLayout(const Invocation& call) {
    const Handle* handle = call[0].As<Handle>();
    if (handle != nullptr &&
        (handle->tensor < num_inputs_ || trace().tensors[handle->tensor].layout)) {
      return;
    }
    std::optional<Layout> layout = ReadLayout(call[1], call[2]);
    if (!layout) return;
    if (handle == nullptr) return Redefine((*call.syntax)[1].text, Handle{trace().AddRoot(layout)});
    TracedTensor& tensor = trace().tensors[handle->tensor];
    tensor.extent = trace().ExtentOf(*layout);
    tensor.layout = std::move(layout);
  }

  bool VariesWithCall(const Value& argument) {
    std::optional<Term> term = AsInteger(argument);
    if (const Pointer* pointer = argument.As<Pointer>()) {
      term = trace().tensors[trace().tensors[pointer->tensor].root].extent;
    }
    return term && terms()[*term].varies != 0;
  }

  // The layers of a model repeat their kernels under new numbers, on tensors of the same layouts.
  bool IsRepeat(const Invocation& call, std::string_view text) {
    const Term unknown = terms().Lane();
    std::vector<Term> facts = {when()};
    for (const Value& argument : call.arguments) {
      facts.push_back(AsInteger(argument).value_or(unknown));
      const Pointer* pointer = argument.As<Pointer>();
      if (pointer == nullptr) continue;
      const TracedTensor& tensor = trace().tensors[pointer->tensor];
      const Term input = Constant(static_cast<int64_t>(std::min(tensor.root, num_inputs_)));
      facts.insert(facts.end(), {input, tensor.offset, pointer->offset.value_or(unknown),
                                 trace().tensors[tensor.root].extent.value_or(unknown)});
      if (!tensor.layout) continue;
      facts.insert(facts.end(), tensor.layout->strides.begin(), tensor.layout->strides.end());
    }
    return !traced_.emplace(call.name.substr(0, call.name.rfind('_')), std::move(facts), text)
                .second;
  }

  void CallKernel(const Invocation& call) {
    EndOrigins(call);
    const auto varies = [&](const Value& argument) { return VariesWithCall(argument); };
    if (only_dynamic_ && std::ranges::none_of(call.arguments, varies)) return;
    Step step{.kind = Step::Kind::kKernel, .name = call.name, .origins = call.name, .when = when()};
    for (const Value& argument : call.arguments) {
      const Pointer* pointer = argument.As<Pointer>();
      if (pointer != nullptr) step.operands.push_back({pointer->tensor, pointer->element_type});
    }
    const auto text = kernels_.find(call.name);
    if (text != kernels_.end() && IsRepeat(call, text->second)) return;
    if (text == kernels_.end() || !TraceKernel(text->second, call.arguments, step, trace())) {
      step.kind = Step::Kind::kUnreadKernel;
    }
    trace().steps.push_back(std::move(step));
  }

  // Also the launch of a GPU's kernel.
  void CallOperator(const Invocation& call) {
    const bool launches = call.name.starts_with("call_");
    Step step{.kind = launches ? Step::Kind::kUnreadKernel : Step::Kind::kOperator,
              .name = call.name,
              .origins = OriginsOf(call),
              .when = when()};
    for (const Value& argument : call.arguments) AddOperands(argument, step);
    for (size_t i = 1; i < call.syntax->size(); ++i) {
      const Value& argument = call[i - 1];
      const bool is_result = (*call.syntax)[i].text == "&" && argument.As<Data>() != nullptr;
      if (is_result) Fill(argument, Handle{trace().AddRoot(std::nullopt)});
    }
    if (step.operands.empty()) return;
    EndOrigins(call);
    trace().steps.push_back(std::move(step));
  }

  static void AddOperands(const Value& argument, Step& step) {
    if (const Handle* handle = argument.As<Handle>()) step.operands.push_back({handle->tensor, {}});
    if (argument.As<List>() == nullptr) return;
    for (const Value& item : **argument.As<List>()) {
      if (const Handle* handle = item.As<Handle>()) step.operands.push_back({handle->tensor, {}});
    }
  }

  // The comment that says where the next operator comes from. It covers the views that it takes.
  std::string_view OriginsOf(const Invocation& call) {
    const char* const position = call.full_name.data();
    if (position <= unscanned_) return origins_;
    std::string_view text(std::exchange(unscanned_, position), position);
    while (SkipPast(text, kOrigins)) origins_ = text.substr(0, text.find('\n'));
    return origins_;
  }

  void EndOrigins(const Invocation& call) {
    unscanned_ = std::max(unscanned_, call.full_name.data());
    origins_ = {};
  }

  Kernels kernels_;
  std::unordered_map<std::string_view, TensorId> named_;
  std::set<std::tuple<std::string_view, std::vector<Term>, std::string_view>> traced_;
  const char* unscanned_;
  std::string_view origins_;
  size_t num_inputs_;
  bool only_dynamic_;
  bool lost_count_ = false;
};

class ConditionReader final : public Interpreter {
 public:
  using Interpreter::Interpreter;

 private:
  Value Call(const Invocation& /*call*/) override { return NewData(); }
};

}  // namespace

Trace TraceInputs(size_t count, const Signature* signature) {
  Trace trace;
  for (size_t input = 0; input < count; ++input) {
    trace.AddRoot(std::nullopt);
    trace.tensors[input].extent = trace.Give({Given::Kind::kExtent, input});
    if (signature == nullptr) continue;

    Layout layout;
    const std::vector<DimSpec>& dims = signature->inputs()[input].dims;
    const auto number = [&](std::optional<int64_t> fixed, Given::Kind kind, size_t dim) {
      return fixed ? trace.terms.Constant(static_cast<double>(*fixed))
                   : trace.Give({kind, input, dim});
    };
    for (size_t d = 0; d < dims.size(); ++d) {
      const DimSpec& dim = dims[d];
      const auto size = dim.fixed() ? std::optional(dim.min) : std::nullopt;
      layout.sizes.push_back(number(size, Given::Kind::kSize, d));
      const auto stride = dim.stride ? dim.stride->AsConstant() : std::nullopt;
      layout.strides.push_back(number(stride, Given::Kind::kStride, d));
    }
    const Term extent = trace.ExtentOf(layout);
    if (trace.terms[extent].varies == 0) trace.tensors[input].extent = extent;
    trace.tensors[input].layout = std::move(layout);
  }
  return trace;
}

void TraceRun(const ModelText& text, const WrapperSource& source, bool only_dynamic, Trace& trace) {
  const std::optional<Syntax> body =
      ParseBlock(text.run_impl.substr(std::min(text.run_impl.find('{'), text.run_impl.size())));
  if (!body) throw Unreadable();
  RunReader(text, source, only_dynamic, trace).Execute(*body);
}

std::optional<Term> TraceCondition(std::string_view expression, size_t num_inputs, Trace& trace) {
  const std::optional<Syntax> syntax = ParseExpression(expression);
  if (!syntax) return std::nullopt;
  std::vector<Value> sizes;
  sizes.reserve(num_inputs);
  for (size_t i = 0; i < num_inputs; ++i)
    sizes.push_back(DimsOf(trace, i, Given::Kind::kSize, num_inputs));
  const size_t premises = trace.premises.size();
  ConditionReader reader(trace, trace.terms.True(), expression.size());
  reader.Declare("sizes", std::make_shared<const std::vector<Value>>(std::move(sizes)));
  const Value value = reader.Evaluate(*syntax);
  trace.premises.resize(premises);
  if (value.As<Term>() == nullptr) return std::nullopt;
  return trace.terms.Cast(Type::kBool, *value.As<Term>());
}

}  // namespace aoti::formats::bounds
