#include "formats/source/input_dims.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/source_text.h"
#include "formats/signature/size_expr.h"
#include "formats/source/input_checks.h"

namespace aoti::formats {
namespace {

// Beyond so many alternatives, a dimension is only held to its bounds.
constexpr size_t kMaxAlternatives = 16;

// A size or stride that run_impl reads from an input. Until Renumber, symbol N
// stands for the Nth of these.
struct Origin {
  size_t input = 0;
  size_t dim = 0;
  bool is_stride = false;
};

// Takes "(-1.0/2.0)", "(-1L)" or "3L", as numerator and denominator.
std::optional<std::pair<int64_t, int64_t>> TakeFraction(std::string_view& text) {
  const bool bracketed = Consume(text, "(");
  const std::optional<int64_t> numerator = TakeInteger(text);
  const std::optional<int64_t> denominator = Consume(text, ".0/") ? TakeInteger(text) : 1;
  Consume(text, ".0");
  if (!numerator || !denominator || *denominator <= 0 || (bracketed && !Consume(text, ")"))) {
    return std::nullopt;
  }
  return std::pair(*numerator, *denominator);
}

// Older versions solve for a symbol in fractions: "(-1.0/2.0) + (1.0/2.0)*size".
// Gives the same as an exact division of integers, or else `text` as it is.
std::string WithoutFractions(std::string_view text) {
  std::string_view rest = text;
  std::optional<std::pair<int64_t, int64_t>> offset = std::pair<int64_t, int64_t>(0, 1);
  auto scale = TakeFraction(rest);
  if (Consume(rest, "+")) offset = std::exchange(scale, TakeFraction(rest));
  if (!offset || !scale || scale->first != 1 || scale->second % offset->second != 0 ||
      !Consume(rest, "*")) {
    return std::string(text);
  }
  const std::string_view size = TakeWord(rest);
  if (!rest.empty()) return std::string(text);
  return Concat("c10::div_floor_integer(", size, " + ", offset->first, '*',
                scale->second / offset->second, ", ", scale->second, ')');
}

class DimReader {
 public:
  DimReader(std::span<const std::string> argument_names, std::span<InputSpec> inputs)
      : inputs_(inputs) {
    for (size_t i = 0; i < argument_names.size(); ++i) input_named_[argument_names[i]] = i;
  }

  // Reads lines such as these:
  //   int64_t s17 = arg0_1_size[0];
  //   int64_t s77 = s17;
  //   int64_t arg1_1_size_0 = arg1_1_size[0];
  //   int64_t s5 = (-1L) + arg1_1_size_0;
  void ReadAssignments(std::string_view prologue) {
    for (std::string_view line = TakeLine(prologue); !line.empty(); line = TakeLine(prologue)) {
      Consume(line, "[[maybe_unused]]");
      const std::string_view type = TakeWord(line);
      const std::string_view name = TakeWord(line);
      const bool is_symbol =
          name.size() > 1 && (name[0] == 's' || name[0] == 'u') && IsDigit(name[1]);
      if (type != "int64_t" && (type != "auto" || !is_symbol)) continue;
      if (!Consume(line, "=")) continue;
      const std::string_view value = line.substr(0, line.find(';'));
      if (!ReadElement(name, value)) ReadSolution(name, ParseOrFail(WithoutFractions(value)));
    }
  }

  // Reads each `assert_size_stride(arg0_1, {s17, 4L}, {4L, 1L}, "input")`.
  void ReadAssertions(std::string_view body) {
    std::vector<bool> seen(inputs_.size());
    while (SkipPast(body, "assert_size_stride(")) {
      std::string_view line = TakeLine(body);
      const auto found = input_named_.find(TakeWord(line));
      // One that names an operator is about its result.
      if (found == input_named_.end() || Contains(line, "\"torch.ops.")) continue;
      const size_t input = found->second;
      if (seen[input]) continue;
      seen[input] = true;

      const std::string_view lists = line;
      const auto sizes = Consume(line, ",") ? TakeList(line) : std::nullopt;
      const auto strides = Consume(line, ",") ? TakeList(line) : std::nullopt;
      if (!sizes || !strides || sizes->size() != strides->size() ||
          sizes->size() < inputs_[input].dims.size()) {
        FailExpecting("a size and a stride for each dimension", lists);
      }
      for (size_t d = 0; d < sizes->size(); ++d) {
        DimSpec& dim = DimAt(inputs_[input], static_cast<int64_t>(d));
        AssertSize(dim, ParseOrFail((*sizes)[d]));
        dim.stride = ParseOrFail((*strides)[d]);
      }
    }
  }

  // A stride that the model reads at run time is ours to choose, so it becomes
  // dense. That is right only if nothing else ties it down.
  void FreeStrides() {
    std::vector<int64_t> sample(origins_.size());
    std::iota(sample.begin(), sample.end(), 1009);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      std::vector<DimSpec>& dims = inputs_[i].dims;
      std::vector<size_t> free;
      for (size_t d = 0; d < dims.size(); ++d) {
        const Origin* origin = StrideOrigin(dims[d].stride);
        const bool tied = origin != nullptr &&
                          (origin->input != i || (origin->dim != d && !IsDense(dims, d, sample)));
        if (tied || StrideOrigin(dims[d].size) != nullptr) {
          Fail(ErrorCode::kBadFormat, "dimension ", d, " of input ", i,
               " is tied to another stride");
        }
        if (origin != nullptr) free.push_back(d);
      }
      // With every symbol equal, a stride that is a multiple of another is the greater.
      const std::vector<int64_t> equal(origins_.size(), sample.empty() ? 0 : sample.front());
      std::ranges::stable_sort(free, std::greater(), [&](size_t d) {
        return dims[d].stride.value().Evaluate(equal).value_or(kUnbounded);
      });
      const auto is_stated = [](const DimSpec& dim) { return dim.stride.has_value(); };
      if (std::ranges::all_of(dims, is_stated)) inputs_[i].nesting = free;
      for (const size_t d : free) dims[d].stride.reset();
    }
  }

  // Numbers the symbols in order of appearance among the sizes. Gives the
  // variables that depend on those symbols alone.
  SizeVariables Renumber() {
    std::vector<std::optional<SizeExpr>> renamed(origins_.size());
    size_t count = 0;
    for (const InputSpec& input : inputs_) {
      for (const DimSpec& dim : input.dims) {
        const auto linear = dim.size ? dim.size->AsLinear() : std::nullopt;
        if (linear && !renamed[linear->symbol]) renamed[linear->symbol] = SizeExpr::Symbol(count++);
      }
    }
    const auto rename = [&](std::optional<SizeExpr>& expr) {
      if (!expr) return;
      expr = expr->Substitute([&](size_t symbol) { return renamed[symbol]; });
      if (!expr) Fail(ErrorCode::kBadFormat, "a size or stride uses a symbol that no size gives");
    };
    for (InputSpec& input : inputs_) {
      for (DimSpec& dim : input.dims) {
        rename(dim.size);
        rename(dim.stride);
      }
    }
    SizeVariables variables;
    for (const auto& [name, value] : variables_) {
      const auto expr = value.Substitute([&](size_t symbol) { return renamed[symbol]; });
      if (expr) variables.emplace(name, *expr);
    }
    return variables;
  }

 private:
  SizeExpr ParseOrFail(std::string_view text) const {
    const auto expr = SizeExpr::Parse(text, [&](std::string_view name) {
      const auto found = variables_.find(name);
      return found != variables_.end() ? std::optional(found->second) : std::nullopt;
    });
    if (!expr) FailExpecting("an expression of the inputs' sizes", text);
    return *expr;
  }

  // False unless `value` is "<argument>_size[N]" or "<argument>_stride[N]".
  bool ReadElement(std::string_view name, std::string_view value) {
    const std::string_view array = TakeWord(value);
    const bool is_stride = array.ends_with("_stride");
    const auto input = input_named_.find(array.substr(0, array.rfind('_')));
    if ((!is_stride && !array.ends_with("_size")) || input == input_named_.end()) return false;
    Expect(value, "[");
    const int64_t index = ExpectInteger(value);
    if (value != "]") return false;
    if (origins_.size() == kMaxSymbols) {
      Fail(ErrorCode::kBadFormat, "expected at most ", kMaxSymbols, " symbolic sizes");
    }

    DimSpec& dim = DimAt(inputs_[input->second], index);
    std::optional<SizeExpr>& expr = is_stride ? dim.stride : dim.size;
    if (!expr) {
      expr = SizeExpr::Symbol(origins_.size());
      origins_.push_back(
          {.input = input->second, .dim = static_cast<size_t>(index), .is_stride = is_stride});
    }
    variables_.insert_or_assign(name, *expr);
    unsolved_ = name.starts_with(array) ? name : std::string_view();
    return true;
  }

  void ReadSolution(std::string_view name, const SizeExpr& value) {
    const std::string_view temporary = std::exchange(unsolved_, {});
    if (!temporary.empty() && StrideOrigin(value) != nullptr) {
      Fail(ErrorCode::kBadFormat, name, " is solved from a stride");
    }
    const std::optional<SizeExpr::Linear> size = value.Invert();
    if (temporary.empty() || !size) {
      variables_.insert_or_assign(name, value);
      return;
    }
    // From s = (size - 1) / 2, the symbol becomes s and the size 2*s + 1.
    const Origin& origin = origins_[size->symbol];
    inputs_[origin.input].dims[origin.dim].size = SizeExpr::From(*size);
    variables_.erase(temporary);
    variables_.insert_or_assign(name, SizeExpr::Symbol(size->symbol));
  }

  static void AssertSize(DimSpec& dim, const SizeExpr& size) {
    if (const std::optional<int64_t> value = size.AsConstant()) dim.min = dim.max = *value;
    // A size that was solved for one of several symbols is asserted in terms of itself.
    const auto own = dim.size ? dim.size->AsLinear() : std::nullopt;
    if (!own || std::ranges::count(size.Symbols(), own->symbol) == 0) dim.size = size;
  }

  // A stride that `expr` depends on; null if there is none.
  const Origin* StrideOrigin(const std::optional<SizeExpr>& expr) const {
    if (!expr) return nullptr;
    for (const size_t symbol : expr->Symbols()) {
      if (origins_[symbol].is_stride) return &origins_[symbol];
    }
    return nullptr;
  }

  // Whether dimension `outer` steps over exactly one other dimension.
  static bool IsDense(const std::vector<DimSpec>& dims, size_t outer,
                      std::span<const int64_t> sample) {
    const auto value = [&](const std::optional<SizeExpr>& expr) {
      return expr ? expr->Evaluate(sample).value_or(0) : 0;
    };
    return std::ranges::any_of(dims, [&](const DimSpec& inner) {
      int64_t extent = 0;
      return &inner != &dims[outer] &&
             !__builtin_mul_overflow(value(inner.size), value(inner.stride), &extent) &&
             extent == value(dims[outer].stride);
    });
  }

  std::span<InputSpec> inputs_;
  std::unordered_map<std::string_view, size_t> input_named_;
  std::unordered_map<std::string_view, SizeExpr> variables_;
  std::vector<Origin> origins_;
  std::string_view unsolved_;  // A temporary from which the next line solves a symbol.
};

// The range that a symbol was recorded with.
struct SymbolRange {
  int64_t min = 0;
  int64_t max = kUnbounded;
};

std::vector<SymbolRange> RecordedRanges(std::span<const InputSpec> inputs) {
  std::vector<SymbolRange> ranges;
  for (const InputSpec& input : inputs) {
    for (const DimSpec& dim : input.dims) {
      const auto linear = dim.size ? dim.size->AsLinear() : std::nullopt;
      if (!linear || linear->symbol != ranges.size()) continue;
      const auto solve = [&](int64_t size) {
        int64_t scaled = 0;
        if (size == kUnbounded || __builtin_sub_overflow(size, linear->offset, &scaled) ||
            scaled < 0) {
          return size == kUnbounded ? kUnbounded : 0;
        }
        return scaled / linear->scale;
      };
      ranges.push_back({.min = solve(dim.min), .max = solve(dim.max)});
    }
  }
  return ranges;
}

// The a*s + b that maps the range of `symbol` onto the bounds of `dim`.
std::optional<SizeExpr::Linear> Fit(const DimSpec& dim, size_t symbol, const SymbolRange& range) {
  if (dim.min == range.min && dim.max == range.max) return SizeExpr::Linear{.symbol = symbol};
  if (dim.max == kUnbounded || range.max == kUnbounded || range.min < 0 || range.min >= range.max ||
      dim.min >= dim.max || (dim.max - dim.min) % (range.max - range.min) != 0) {
    return std::nullopt;
  }
  const int64_t scale = (dim.max - dim.min) / (range.max - range.min);
  int64_t start = 0;
  if (__builtin_mul_overflow(scale, range.min, &start)) return std::nullopt;
  return SizeExpr::Linear{.symbol = symbol, .scale = scale, .offset = dim.min - start};
}

// A dynamic size with no symbol of its own depends on another, or run_impl would
// have read it. Where no assertion says how, its bounds do: they are the image
// of that symbol's range. Among several symbols, a fit that is not the identity
// could be a product's by chance, so alone it counts for nothing.
void TieToSymbol(DimSpec& dim, std::span<const SymbolRange> ranges) {
  std::vector<SizeExpr> fits;
  bool convincing = ranges.size() == 1;
  for (size_t symbol = 0; symbol < ranges.size(); ++symbol) {
    if (const auto fit = Fit(dim, symbol, ranges[symbol])) {
      fits.push_back(SizeExpr::From(*fit));
      convincing |= fit->scale == 1 && fit->offset == 0;
    }
  }
  if (!convincing || fits.size() > kMaxAlternatives) return;
  if (fits.size() == 1) {
    dim.size = fits.front();
    dim.size_is_inferred = true;
  } else {
    dim.one_of = std::move(fits);
  }
}

}  // namespace

SizeVariables ReadInputDims(std::string_view run_impl, std::span<const std::string> argument_names,
                            std::span<InputSpec> inputs) {
  if (inputs.empty()) return {};
  size_t prologue_end = Find(run_impl, "inputs.clear();");
  // A model with the minimal ArrayRef interface only borrows its inputs.
  if (prologue_end == std::string_view::npos) prologue_end = Find(run_impl, "auto& kernels = ");
  if (prologue_end == std::string_view::npos) {
    Fail(ErrorCode::kBadFormat, "run_impl does not unpack its inputs as expected");
  }
  DimReader reader(argument_names, inputs);
  reader.ReadAssignments(run_impl.substr(0, prologue_end));
  reader.ReadAssertions(run_impl);
  reader.FreeStrides();
  SizeVariables variables = reader.Renumber();

  const std::vector<SymbolRange> ranges = RecordedRanges(inputs);
  for (InputSpec& input : inputs) {
    for (DimSpec& dim : input.dims) {
      if (!dim.size) TieToSymbol(dim, ranges);
    }
  }
  return variables;
}

}  // namespace aoti::formats
