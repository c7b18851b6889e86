#include "aoti_runner/cli/inputs/dynamic_sizes.h"

#include <charconv>
#include <string_view>

namespace aoti::cli {
namespace {

// scale * symbol + offset, the form to which torch.export limits a derived dimension.
struct Linear {
  int64_t scale = 1;
  std::string symbol;
  int64_t offset = 0;
};

// Leaves `number` alone unless all of `text` is a positive integer.
bool ParsePositive(std::string_view text, int64_t& number) {
  int32_t parsed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), parsed);
  if (error != std::errc() || end != text.end() || parsed <= 0) return false;
  number = parsed;
  return true;
}

// Any other expression counts as a symbol of its own, equal wherever it is repeated.
Linear ParseLinear(std::string_view text) {
  Linear linear;
  const size_t sign = text.find_last_of("+-");
  if (sign != std::string_view::npos && sign > 0 && text.substr(sign + 1).starts_with(' ') &&
      ParsePositive(text.substr(sign + 2), linear.offset)) {
    if (text[sign] == '-') linear.offset = -linear.offset;
    text = text.substr(0, sign - 1);
  }
  const size_t times = text.find('*');
  if (times != std::string_view::npos && text.find_first_of(" /%") == std::string_view::npos &&
      ParsePositive(text.substr(0, times), linear.scale)) {
    text.remove_prefix(times + 1);
  }
  linear.symbol = text;
  return linear;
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
