#include "formats/source/output_types.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/fail.h"
#include "base/limits.h"
#include "base/source_text.h"

namespace aoti::formats {
namespace {

using Sizes = std::optional<std::vector<int64_t>>;
using Arguments = std::vector<std::string_view>;

constexpr std::string_view kOutputs = "output_handles[";
constexpr int kMaxNesting = 8;

// Each gives its first argument, in another wrapping.
constexpr auto kWrappers = std::to_array<std::string_view>(
    {"std::move", "RAIIAtenTensorHandle", "wrap_with_raii_handle_if_needed"});

// Each gives, through its last argument, a tensor of the type of its first.
constexpr auto kCopiers = std::to_array<std::string_view>(
    {"assign_tensors_out", "clone", "clone_preserve_strides", "new_tensor_handle"});

Arguments ArgumentsAt(std::string_view text) { return TakeList(text, "()").value_or(Arguments()); }

std::optional<DType> DTypeIn(std::string_view text) {
  return SkipPast(text, "torch_dtype_") ? DTypeFromName(TakeWord(text)) : std::nullopt;
}

// What is so of a variable that either may have been assigned to.
TensorType Common(const TensorType& a, TensorType b) {
  if (a.dtype != b.dtype) b.dtype.reset();
  if (!a.sizes || !b.sizes || a.sizes->size() != b.sizes->size()) return {b.dtype};
  for (size_t d = 0; d < a.sizes->size(); ++d) {
    if ((*a.sizes)[d] != (*b.sizes)[d]) (*b.sizes)[d] = -1;
  }
  return b;
}

class TypeReader {
 public:
  explicit TypeReader(std::span<const std::pair<std::string, TensorType>> known) {
    for (const auto& [name, type] : known) types_.emplace(name, type);
  }

  void ReadLine(std::string_view line) {
    if (Consume(line, "static constexpr int64_t ") || Consume(line, "const int64_t ")) {
      Consume(line, "*");
      const std::string_view name = TakeWord(line);
      lists_[name] = line;
    } else if (Consume(line, "AOTI_TORCH_ERROR_CODE_CHECK(aoti_torch_")) {
      const std::string_view function = TakeWord(line);
      if (!function.starts_with("cpu_")) ReadCall(function, ArgumentsAt(line));
    } else if (Consume(line, "RAIIAtenTensorHandle ")) {
      const std::string_view name = TakeWord(line);
      if (Consume(line, "(")) types_[name] = Evaluate(line);
    } else if (line.starts_with("if (_check") || line.starts_with("assert_size_stride(")) {
      if (SkipPast(line, "assert_size_stride")) ReadAssertion(ArgumentsAt(line));
    } else {
      ReadAssignment(line);
    }
  }

  TensorType Of(std::string_view name) const {
    const auto found = types_.find(name);
    return found != types_.end() ? found->second : TensorType();
  }

 private:
  // "buf0" or "output_handles[0]".
  static std::string_view TakeVariable(std::string_view& text) {
    text = Trim(text);
    if (!text.starts_with(kOutputs)) return TakeWord(text);
    const std::string_view element = text.substr(0, text.find(']') + 1);
    text.remove_prefix(element.size());
    return element;
  }

  // `text` names a list, or holds one.
  Sizes ReadSizes(std::string_view text) const {
    if (const auto named = lists_.find(text); named != lists_.end()) text = named->second;
    if (Contains(text, "nullptr")) return std::vector<int64_t>();
    text.remove_prefix(std::min(text.find('{'), text.size()));
    const std::optional<Arguments> items = TakeList(text);
    if (!items || items->size() > kMaxRank) return std::nullopt;
    std::vector<int64_t> sizes;
    for (std::string_view item : *items) {
      const std::optional<int64_t> size = TakeInteger(item);
      sizes.push_back(size >= 0 && item.empty() ? *size : -1);
    }
    return sizes;
  }

  TensorType Evaluate(std::string_view text, int depth = 0) const {
    if (depth > kMaxNesting) return {};
    for (const std::string_view wrapper : kWrappers) {
      if (Consume(text, wrapper) && Consume(text, "(")) return Evaluate(text, depth + 1);
    }
    const std::string_view name = TakeVariable(text);
    if (name != "reinterpret_tensor_wrapper") return Of(name);
    const Arguments arguments = ArgumentsAt(text);
    if (arguments.size() != 5) return {};
    return {Evaluate(arguments[0], depth + 1).dtype, ReadSizes(arguments[2])};
  }

  void Assign(std::string_view name, TensorType type) {
    const auto [known, is_new] = types_.try_emplace(name, type);
    if (!is_new) known->second = Common(known->second, std::move(type));
  }

  void ReadAssignment(std::string_view line) {
    const bool declares = Consume(line, "auto ");
    const std::string_view name = TakeVariable(line);
    // The types of the inputs and the weights are known.
    if (!line.starts_with(" = ") || Contains(line, "inputs[") || Contains(line, "constants_->"))
      return;
    line.remove_prefix(3);
    if (declares) {
      types_[name] = Evaluate(line);
    } else if (!line.ends_with("_aligned));")) {
      Assign(name, Evaluate(line));
    }
  }

  void ReadAssertion(const Arguments& arguments) {
    if (arguments.size() < 3) return;
    TensorType& type = types_[arguments[0]];
    if (!type.sizes) type.sizes = ReadSizes(arguments[1]);
    if (!type.dtype && arguments.size() > 4) type.dtype = DTypeIn(arguments[4]);
  }

  void ReadCall(std::string_view function, const Arguments& arguments) {
    std::string_view result = arguments.empty() ? "" : arguments.back();
    if (!Consume(result, "&")) return;
    if (function.starts_with("empty_strided") && arguments.size() > 4) {
      types_[result] = {DTypeIn(arguments[3]), ReadSizes(arguments[1])};
    } else if (function == "_alloc_from_pool" && arguments.size() > 5) {
      types_[result] = {DTypeIn(arguments[2]), ReadSizes(arguments[4])};
    } else if (function == "view_dtype" && arguments.size() == 3) {
      types_[result] = ViewedAs(Evaluate(arguments[0]), DTypeIn(arguments[1]));
    } else if (Consume(function, "scalar_to_tensor_")) {
      types_[result] = {DTypeFromName(function), std::vector<int64_t>()};
    } else if (std::ranges::count(kCopiers, function) > 0) {
      Assign(result, Evaluate(arguments[0]));
    }
  }

  static TensorType ViewedAs(TensorType type, std::optional<DType> dtype) {
    const bool is_as_wide = type.dtype && dtype && ElementSize(*type.dtype) == ElementSize(*dtype);
    if (!is_as_wide && type.sizes && !type.sizes->empty()) type.sizes->back() = -1;
    return {dtype, std::move(type.sizes)};
  }

  std::unordered_map<std::string_view, TensorType> types_;
  std::unordered_map<std::string_view, std::string_view> lists_;  // The text after each name.
};

}  // namespace

std::vector<OutputType> ReadOutputTypes(std::string_view run_impl, size_t count,
                                        std::span<const std::pair<std::string, TensorType>> known) {
  run_impl = run_impl.substr(0, Find(run_impl, "\n} // AOTInductorModel::run_impl"));
  TypeReader reader(known);
  std::vector<bool> is_mentioned(count);
  for (std::string_view line = TakeLine(run_impl); !line.empty(); line = TakeLine(run_impl)) {
    if (line.starts_with("//") || line.starts_with("cpp_")) continue;
    reader.ReadLine(line);
    if (!SkipPast(line, kOutputs)) continue;
    const auto index = static_cast<size_t>(TakeInteger(line).value_or(-1));
    if (index < count) is_mentioned[index] = true;
  }
  // A source that mentions none gives its outputs in some other way.
  const bool is_usual = std::ranges::count(is_mentioned, true) > 0;
  std::vector<OutputType> outputs(count);
  for (size_t i = 0; i < count; ++i) {
    outputs[i] = {reader.Of(Concat(kOutputs, i, ']')), is_usual && !is_mentioned[i]};
  }
  return outputs;
}

}  // namespace aoti::formats
