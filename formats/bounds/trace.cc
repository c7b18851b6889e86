#include "formats/bounds/trace.h"

#include <algorithm>
#include <utility>

#include "base/source_text.h"

namespace aoti::formats::bounds {

bool Step::StemsFrom(std::span<const std::string_view> words) const {
  return std::ranges::any_of(words, [&](std::string_view word) { return Contains(origins, word); });
}

Term Trace::Give(Given given) {
  const auto [entry, is_new] = given_terms.try_emplace(given);
  if (is_new) {
    const bool is_found = given.kind == Given::Kind::kFound;
    entry->second = terms.Given(givens.size(), is_found ? Node::kWithData : Node::kWithCall);
    givens.push_back(given);
  }
  return entry->second;
}

TensorId Trace::AddRoot(std::optional<Layout> layout) {
  const std::optional<Term> extent = layout ? std::optional(ExtentOf(*layout)) : std::nullopt;
  tensors.push_back({tensors.size(), terms.Constant(0), std::move(layout), extent});
  return tensors.size() - 1;
}

Term Trace::ExtentOf(const Layout& layout) {
  const Term zero = terms.Constant(0);
  Term has_elements = terms.True();
  Term extent = terms.Constant(1);
  for (size_t d = 0; d < layout.sizes.size(); ++d) {
    has_elements = terms.And(has_elements, terms.Less(zero, layout.sizes[d]));
    const Term last = terms.Add(layout.sizes[d], terms.Constant(-1));
    extent = terms.Add(extent, terms.Multiply(last, layout.strides[d]));
  }
  return terms.Select(has_elements, extent, zero);
}

}  // namespace aoti::formats::bounds
