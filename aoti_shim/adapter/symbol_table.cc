#include "aoti_shim/adapter/symbol_table.h"

#include <algorithm>
#include <vector>

#include "base/fail.h"
#include "base/source_text.h"

namespace aoti::shim {

// The linker defines these at the ends of the section.
[[gnu::visibility("hidden")]] extern const ShimSymbol kFirstEntry[] asm(
    "__start_aoti_shim_symbols");
[[gnu::visibility("hidden")]] extern const ShimSymbol kEndOfEntries[] asm(
    "__stop_aoti_shim_symbols");

namespace {

using formats::Effect;

std::string_view NameOf(const ShimSymbol& symbol) { return symbol.name; }

const ShimSymbol* FindEntry(std::string_view name) {
  const std::span<const ShimSymbol> symbols = ShimSymbols();
  const auto found = std::ranges::lower_bound(symbols, name, {}, NameOf);
  return found != symbols.end() && found->name == name ? &*found : nullptr;
}

// A schema marks each tensor that is written or viewed, as in "Tensor(a!)". A C function takes
// its `out` first.
Effect EffectOfSchema(std::string_view schema) {
  schema.remove_prefix(schema.find('('));
  const size_t marked = schema.find("Tensor(");
  if (marked == std::string_view::npos) return Effect::kOnlyReads;
  const bool only_out = schema.substr(marked) == "Tensor(a!) out) -> Tensor(a!)";
  return only_out ? Effect::kWritesFirst : Effect::kUnknown;
}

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
  const ShimSymbol* symbol = FindEntry(name);
  return symbol != nullptr ? symbol->address : nullptr;
}

bool HasTrait(std::string_view name, Trait trait) {
  const ShimSymbol* symbol = FindEntry(name);
  return symbol != nullptr && symbol->Has(trait);
}

Effect EffectOf(std::string_view name) {
  const ShimSymbol* symbol = FindEntry(name);
  if (symbol == nullptr) return Effect::kUnknown;
  if (symbol->schema != nullptr) return EffectOfSchema(symbol->schema);
  if (symbol->Has(kOnlyReads)) return Effect::kOnlyReads;
  if (symbol->Has(kWritesFirst)) return Effect::kWritesFirst;
  if (Consume(name, "aoti_torch_cuda_")) return EffectOf(Concat("aoti_torch_cpu_", name));
  return Effect::kUnknown;
}

}  // namespace aoti::shim
