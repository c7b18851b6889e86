#include "aoti_shim/adapter/symbol_table.h"

#include <algorithm>
#include <vector>

namespace aoti::shim {

// The linker defines these at the ends of the section.
[[gnu::visibility("hidden")]] extern const ShimSymbol kFirstEntry[] asm(
    "__start_aoti_shim_symbols");
[[gnu::visibility("hidden")]] extern const ShimSymbol kEndOfEntries[] asm(
    "__stop_aoti_shim_symbols");

namespace {

std::string_view NameOf(const ShimSymbol& symbol) { return symbol.name; }

}  // namespace

std::span<const ShimSymbol> ShimSymbols() {
  static const std::vector<ShimSymbol> symbols = [] {
    std::vector<ShimSymbol> sorted(+kFirstEntry, +kEndOfEntries);
    std::ranges::sort(sorted, {}, NameOf);
    return sorted;
  }();
  return symbols;
}

void* FindShimSymbol(std::string_view name) {
  const std::span<const ShimSymbol> symbols = ShimSymbols();
  const auto found = std::ranges::lower_bound(symbols, name, {}, NameOf);
  return found != symbols.end() && found->name == name ? found->address : nullptr;
}

}  // namespace aoti::shim
