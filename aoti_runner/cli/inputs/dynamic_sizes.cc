#include "aoti_runner/cli/inputs/dynamic_sizes.h"

#include <optional>
#include <string_view>
#include <vector>

#include "formats/signature/size_expr.h"

namespace aoti::cli {
namespace {

// scale * symbol + offset, the form to which torch.export limits a derived dimension.
struct Linear {
  int64_t scale = 1;
  std::string symbol;
  int64_t offset = 0;
};

// Any other expression counts as a symbol of its own, equal wherever it is repeated.
Linear ParseLinear(std::string_view text) {
  std::vector<std::string_view> symbols;
  const auto expression = formats::SizeExpr::Parse(text, [&](std::string_view name) {
    symbols.push_back(name);
    return std::optional(formats::SizeExpr::Symbol(symbols.size() - 1));
  });
  const auto linear = expression ? expression->AsLinear() : std::nullopt;
  if (!linear || linear->scale <= 0) return {.symbol = std::string(text)};
  return {linear->scale, std::string(symbols[linear->symbol]), linear->offset};
}

}  // namespace

void DynamicSizes::Learn(const AotiDim& dim, int64_t size) {
  if (dim.expression == nullptr || size > dim.max) return;
  const Linear linear = ParseLinear(dim.expression);
  int64_t scaled = 0;
  if (__builtin_sub_overflow(size, linear.offset, &scaled)) return;
  if (scaled >= 0 && scaled % linear.scale == 0)
    symbols_.emplace(linear.symbol, scaled / linear.scale);
}

int64_t DynamicSizes::Choose(const AotiDim& dim) const {
  if (dim.expression == nullptr) return dim.example;
  const Linear linear = ParseLinear(dim.expression);
  const auto symbol = symbols_.find(linear.symbol);
  int64_t size = 0;
  if (symbol == symbols_.end() || __builtin_mul_overflow(symbol->second, linear.scale, &size) ||
      __builtin_add_overflow(size, linear.offset, &size) || size < 0) {
    return dim.example;
  }
  return size;
}

}  // namespace aoti::cli
