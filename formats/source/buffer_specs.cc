#include "formats/source/buffer_specs.h"

#include <cstdint>
#include <unordered_map>
#include <utility>

#include "base/source_text.h"
#include "formats/signature/signature.h"

namespace aoti::formats {
namespace {

// Reads what follows the name in
//   assert_size_stride(buf1, {s17, 4L}, {4L, 1L}, "op", cached_torch_dtype_float32, "...")
std::optional<BufferSpec> ReadAssertion(std::string_view line, const SizeVariables& variables) {
  const auto sizes = Consume(line, ",") ? TakeList(line) : std::nullopt;
  const auto strides = Consume(line, ",") ? TakeList(line) : std::nullopt;
  if (!sizes || !strides || sizes->size() != strides->size() || sizes->size() > kMaxRank) {
    return std::nullopt;
  }
  const SizeExpr::Resolver resolve = [&](std::string_view name) {
    const auto found = variables.find(name);
    return found != variables.end() ? std::optional(found->second) : std::nullopt;
  };
  BufferSpec spec;
  for (size_t d = 0; d < sizes->size(); ++d) {
    spec.sizes.push_back(SizeExpr::Parse((*sizes)[d], resolve));
    spec.strides.push_back(SizeExpr::Parse((*strides)[d], resolve));
  }
  if (SkipPast(line, "\", cached_torch_dtype_")) spec.dtype = DTypeFromName(TakeWord(line));
  return spec;
}

}  // namespace

BufferSpecs ReadBufferSpecs(std::string_view run_impl, const SizeVariables& variables) {
  if (!Contains(run_impl, "aoti_torch_proxy_executor_call_function(")) return {};

  // Each result is declared as an empty tensor, NAME_handle, for the call to fill.
  enum class State : uint8_t { kDeclared, kAsserted, kAmbiguous };
  std::unordered_map<std::string_view, State> results;
  constexpr std::string_view kSuffix = "_handle";
  BufferSpecs specs;
  for (std::string_view line = TakeLine(run_impl); !line.empty(); line = TakeLine(run_impl)) {
    if (SkipPast(line, "aoti_torch_new_uninitialized_tensor(&")) {
      std::string_view name = TakeWord(line);
      if (!name.ends_with(kSuffix)) continue;
      name.remove_suffix(kSuffix.size());
      const auto [result, is_new] = results.emplace(name, State::kDeclared);
      if (is_new) continue;
      result->second = State::kAmbiguous;
      specs.erase(std::string(name));
    } else if (SkipPast(line, "assert_size_stride(")) {
      // A later assertion could be about the tensor after an op has resized it in place.
      const auto result = results.find(TakeWord(line));
      if (result == results.end() || result->second != State::kDeclared) continue;
      result->second = State::kAsserted;
      if (auto spec = ReadAssertion(line, variables))
        specs.emplace(result->first, *std::move(spec));
    }
  }
  return specs;
}

}  // namespace aoti::formats
