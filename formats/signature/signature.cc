#include "formats/signature/signature.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "base/fail.h"

namespace aoti::formats {
namespace {

// For estimates and bounds, where the nearest representable number will do.
int64_t ClampedProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kUnbounded : product;
}

int64_t ClampedDifference(int64_t a, int64_t b) {
  int64_t difference = 0;
  return __builtin_sub_overflow(a, b, &difference) ? kUnbounded : difference;
}

std::optional<SizeExpr::Linear> RisingSize(const DimSpec& dim) {
  const auto linear = dim.size ? dim.size->AsLinear() : std::nullopt;
  return linear && linear->scale > 0 ? linear : std::nullopt;
}

// The expressions of which a size must equal one; none if it is free.
std::span<const SizeExpr> Candidates(const DimSpec& dim) {
  if (dim.size) return {&*dim.size, 1};
  return dim.one_of;
}

bool Agrees(const DimSpec& dim, int64_t size, std::span<const int64_t> symbols) {
  return std::ranges::any_of(Candidates(dim),
                             [&](const SizeExpr& expr) { return expr.Evaluate(symbols) == size; });
}

bool WithinBounds(const InputSpec& spec, std::span<const int64_t> sizes) {
  return std::ranges::equal(spec.dims, sizes, [](const DimSpec& dim, int64_t size) {
    return size >= dim.min && size <= dim.max;
  });
}

int64_t ExampleSize(const DimSpec& dim, std::span<const int64_t> symbols) {
  const int64_t small = std::clamp<int64_t>(2, dim.min, dim.max);
  if (Candidates(dim).empty()) return small;
  return Candidates(dim).front().Evaluate(symbols).value_or(small);
}

std::vector<int64_t> SizesOf(const InputSpec& input, std::span<const int64_t> symbols) {
  std::vector<int64_t> sizes;
  sizes.reserve(input.dims.size());
  for (const DimSpec& dim : input.dims) sizes.push_back(ExampleSize(dim, symbols));
  return sizes;
}

// The dimensions from innermost to outermost. Those with a stride go by its
// value; the others fill the gaps, as they nest.
std::vector<size_t> InnermostFirst(const InputSpec& input, std::span<const int64_t> symbols) {
  const std::vector<DimSpec>& dims = input.dims;
  std::vector<std::pair<int64_t, size_t>> known;
  std::vector<size_t> unknown;
  for (size_t d = 0; d < dims.size(); ++d) {
    if (const std::optional<SizeExpr>& stride = dims[d].stride) {
      // A constant stride cannot lie outside one that varies.
      known.emplace_back(stride->AsConstant() ? 0 : stride->Evaluate(symbols).value_or(0), d);
    } else {
      unknown.push_back(d);
    }
  }
  std::ranges::sort(known, std::greater<>());
  // One that is not listed has size 1, and goes outside.
  std::ranges::stable_sort(unknown, std::greater<>(), [&](size_t d) {
    return std::ranges::find(input.nesting.rbegin(), input.nesting.rend(), d);
  });

  std::vector<size_t> order;
  int64_t extent = 1;
  while (order.size() < dims.size()) {
    if (unknown.empty() || (!known.empty() && known.back().first <= extent)) {
      order.push_back(known.back().second);
      known.pop_back();
    } else {
      order.push_back(unknown.back());
      unknown.pop_back();
    }
    const DimSpec& dim = dims[order.back()];
    const int64_t stride = dim.stride ? dim.stride->Evaluate(symbols).value_or(0) : extent;
    extent = std::max(extent, ClampedProduct(stride, ExampleSize(dim, symbols)));
  }
  return order;
}

}  // namespace

std::vector<int64_t> StridesOf(const InputSpec& input, std::span<const int64_t> sizes,
                               std::span<const int64_t> symbols) {
  std::vector<int64_t> strides(sizes.size());
  int64_t extent = 1;
  for (const size_t d : InnermostFirst(input, symbols)) {
    const std::optional<SizeExpr>& stated = input.dims[d].stride;
    strides[d] = stated ? stated->Evaluate(symbols).value_or(kUnbounded) : extent;
    extent = std::max(extent, ClampedProduct(strides[d], sizes[d]));
  }
  return strides;
}

std::string InputSpec::ToString() const {
  std::vector<std::string> sizes;
  sizes.reserve(dims.size());
  for (const DimSpec& dim : dims) {
    std::string text = Concat(dim.name, dim.name.empty() ? "" : ": ", dim.min);
    if (!dim.fixed()) text += dim.max == kUnbounded ? ".." : Concat("..", dim.max);
    sizes.push_back(std::move(text));
  }
  return Concat(dtype, '[', Join(sizes), ']');
}

Signature::Signature(std::vector<InputSpec> inputs) : inputs_(std::move(inputs)) {
  BindSymbols();
  const std::vector<int64_t> symbols = ExampleSymbols();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const std::vector<DimSpec>& dims = inputs_[i].dims;
    example_sizes_.push_back(SizesOf(inputs_[i], symbols));
    const std::vector<size_t> order = InnermostFirst(inputs_[i], symbols);
    for (size_t d = 0; d < dims.size(); ++d) {
      const DimSpec& dim = dims[d];
      const auto linear = RisingSize(dim);
      const bool binds =
          linear && bindings_[linear->symbol].input == i && bindings_[linear->symbol].dim == d;
      const bool constant = dim.fixed() && dim.size && dim.size->AsConstant() == dim.min;
      plans_.push_back({.min = dim.min,
                        .max = dim.max,
                        .stride = dim.stride ? dim.stride->AsConstant().value_or(-1) : -1,
                        .derived = !Candidates(dim).empty() && !binds && !constant,
                        .inner = static_cast<uint8_t>(order[d])});
    }
  }
}

void Signature::BindSymbols() {
  std::vector<std::optional<Binding>> found;
  const auto note_symbols = [&](const SizeExpr& expr) {
    for (const size_t symbol : expr.Symbols()) {
      if (symbol >= kMaxSymbols) {
        Fail(ErrorCode::kBadFormat, "expected at most ", kMaxSymbols, " symbolic sizes");
      }
      found.resize(std::max(found.size(), symbol + 1));
    }
  };
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const std::vector<DimSpec>& dims = inputs_[i].dims;
    if (dims.size() > kMaxRank) {
      Fail(ErrorCode::kBadFormat, Label(i), " has more than ", kMaxRank, " dimensions");
    }
    for (size_t d = 0; d < dims.size(); ++d) {
      const DimSpec& dim = dims[d];
      if (dim.min < 0 || dim.min > dim.max) {
        Fail(ErrorCode::kBadFormat, Label(i), " has impossible bounds in dimension ", d);
      }
      std::ranges::for_each(Candidates(dim), note_symbols);
      if (dim.stride) note_symbols(*dim.stride);
      const auto linear = RisingSize(dim);
      if (!linear) continue;
      // A scale of 1 spares Check a division.
      std::optional<Binding>& best = found[linear->symbol];
      if (!best || linear->scale < best->size.scale) best = {.input = i, .dim = d, .size = *linear};
    }
  }
  for (const std::optional<Binding>& binding : found) {
    if (!binding) Fail(ErrorCode::kBadFormat, "no input's size gives s", bindings_.size());
    bindings_.push_back(*binding);
  }
}

bool Signature::StatesEverySize() const {
  return std::ranges::all_of(inputs_, [](const InputSpec& input) {
    return std::ranges::all_of(input.dims, [](const DimSpec& dim) { return dim.size.has_value(); });
  });
}

bool Signature::Bind(const Binding& binding, std::span<const InputShape> given, int64_t& value) {
  const int64_t size = given[binding.input].sizes[binding.dim];
  if (__builtin_sub_overflow(size, binding.size.offset, &value)) return false;
  if (binding.size.scale == 1) return true;
  if (value % binding.size.scale != 0) return false;
  value /= binding.size.scale;
  return true;
}

bool Signature::Matches(std::span<const InputShape> given, std::span<int64_t> symbols) const {
  if (given.size() != inputs_.size()) return false;
  const DimPlan* plan = plans_.data();
  bool any_derived = false;
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].dtype != inputs_[i].dtype) return false;
    if (given[i].sizes.size() != inputs_[i].dims.size()) return false;
    for (const int64_t size : given[i].sizes) {
      if (size < plan->min || size > plan->max) return false;
      any_derived |= plan->derived;
      ++plan;
    }
  }
  for (size_t s = 0; s < bindings_.size(); ++s) {
    if (!Bind(bindings_[s], given, symbols[s])) return false;
  }
  plan = plans_.data();
  for (size_t i = 0; any_derived && i < given.size(); ++i) {
    for (size_t d = 0; d < given[i].sizes.size(); ++d, ++plan) {
      if (plan->derived && !Agrees(inputs_[i].dims[d], given[i].sizes[d], symbols)) return false;
    }
  }
  return true;
}

void Signature::Check(std::span<const InputShape> given, std::span<int64_t> strides,
                      std::span<int64_t> symbols) const {
  if (!Matches(given, symbols)) Fail(ErrorCode::kInvalidArgument, Explain(given));

  size_t first = 0;
  for (size_t i = 0; i < given.size(); ++i) {
    const std::span<const int64_t> sizes = given[i].sizes;
    int64_t extent = 1;  // Of the dimensions placed so far.
    for (size_t k = 0; k < sizes.size(); ++k) {
      const size_t d = plans_[first + k].inner;
      int64_t stride = plans_[first + d].stride;
      if (stride < 0) {
        const std::optional<SizeExpr>& expr = inputs_[i].dims[d].stride;
        stride = expr ? expr->Evaluate(symbols).value_or(-1) : extent;
      }
      int64_t reach = 0;
      if (stride < 0 || __builtin_mul_overflow(stride, sizes[d], &reach)) {
        Fail(ErrorCode::kInvalidArgument, Label(i), ": the sizes ", sizes, " are too large");
      }
      strides[first + d] = stride;
      extent = std::max(extent, reach);
    }
    first += sizes.size();
  }
}

std::string Signature::Label(size_t input) const {
  const std::string& name = inputs_[input].name;
  if (name.empty() || name == Concat("input", input)) return Concat("input ", input);
  return Concat("input ", input, " (", name, ')');
}

std::string Signature::Explain(std::span<const InputShape> given) const {
  std::vector<std::string> lines;
  if (given.size() != inputs_.size()) {
    lines.push_back(Concat("expected ", inputs_.size(), inputs_.size() == 1 ? " input" : " inputs",
                           ", got ", given.size()));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      lines.push_back(Concat("  ", Label(i), ": ", inputs_[i].ToString()));
    }
    return Join(lines, "\n");
  }

  // A symbol whose own input is wrong proves nothing about the others.
  std::vector<int64_t> symbols(bindings_.size());
  std::vector<bool> known(bindings_.size());
  for (size_t s = 0; s < bindings_.size(); ++s) {
    const Binding& binding = bindings_[s];
    known[s] = WithinBounds(inputs_[binding.input], given[binding.input].sizes) &&
               Bind(binding, given, symbols[s]);
  }
  const auto is_known = [&](const SizeExpr& expr) {
    return std::ranges::all_of(expr.Symbols(), [&](size_t s) -> bool { return known[s]; });
  };

  for (size_t i = 0; i < given.size(); ++i) {
    const InputSpec& spec = inputs_[i];
    const bool in_bounds = WithinBounds(spec, given[i].sizes);
    std::string details;
    for (size_t d = 0; in_bounds && d < spec.dims.size(); ++d) {
      const DimSpec& dim = spec.dims[d];
      const auto linear = RisingSize(dim);
      int64_t ignored = 0;
      if (linear && !Bind({.input = i, .dim = d, .size = *linear}, given, ignored)) {
        details +=
            Concat("; dimension ", d, " must be ",
                   dim.name.empty() ? Concat(dim.Expression(), " for a whole s", linear->symbol)
                                    : dim.name);
      } else if (!Candidates(dim).empty() && std::ranges::all_of(Candidates(dim), is_known) &&
                 !Agrees(dim, given[i].sizes[d], symbols)) {
        details += Disagreement(i, d, given, symbols);
      }
    }
    if (!in_bounds || given[i].dtype != spec.dtype || !details.empty()) {
      lines.push_back(Concat(Label(i), ": expected ", spec.ToString(), ", got ", given[i].dtype,
                             given[i].sizes, details));
    }
  }
  return Join(lines, "\n");
}

std::string Signature::Disagreement(size_t input, size_t dim, std::span<const InputShape> given,
                                    std::span<const int64_t> symbols) const {
  std::vector<std::string> values;
  std::vector<std::string> origins;
  for (const SizeExpr& expr : Candidates(inputs_[input].dims[dim])) {
    const std::optional<int64_t> value = expr.Evaluate(symbols);
    values.push_back(value ? Concat(*value) : expr.ToString());
    for (const size_t symbol : expr.Symbols()) {
      const Binding& from = bindings_[symbol];
      std::string origin = Concat("dimension ", from.dim, " of ", Label(from.input), " is ",
                                  given[from.input].sizes[from.dim]);
      if (std::ranges::find(origins, origin) == origins.end()) origins.push_back(std::move(origin));
    }
  }
  return Concat("; dimension ", dim, " must be ", Join(values, " or "), ", because ",
                Join(origins, " and "));
}

std::vector<int64_t> Signature::ExampleSymbols(int64_t wanted) const {
  std::vector<int64_t> low(bindings_.size(), wanted);
  std::vector<int64_t> high(bindings_.size(), kUnbounded);
  for (const InputSpec& input : inputs_) {
    for (const DimSpec& dim : input.dims) {
      const auto linear = RisingSize(dim);
      if (!linear) continue;
      const auto [symbol, scale, offset] = *linear;
      const int64_t least =
          ClampedDifference(std::max(dim.min, std::min<int64_t>(wanted, 2)), offset);
      low[symbol] = std::max(low[symbol], (least / scale) + (least % scale > 0 ? 1 : 0));
      high[symbol] = std::min(high[symbol], ClampedDifference(dim.max, offset) / scale);
    }
  }
  for (size_t s = 0; s < low.size(); ++s) low[s] = std::min(low[s], high[s]);
  return low;
}

Signature::Sample Signature::SampleAt(std::span<const int64_t> symbols) const {
  Sample sample;
  for (const InputSpec& input : inputs_) {
    const std::vector<int64_t>& sizes = sample.sizes.emplace_back(SizesOf(input, symbols));
    std::ranges::copy(StridesOf(input, sizes, symbols), std::back_inserter(sample.strides));
  }
  return sample;
}

std::vector<InputShape> Signature::Sample::Shapes() const {
  std::vector<InputShape> shapes;
  shapes.reserve(sizes.size());
  for (const std::vector<int64_t>& each : sizes) shapes.push_back({.sizes = each});
  return shapes;
}

}  // namespace aoti::formats
