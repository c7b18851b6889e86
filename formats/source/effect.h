// What a function that a model calls does to the tensors that it is given.
#pragma once

#include <cstdint>
#include <string_view>

namespace aoti::formats {

enum class Effect : uint8_t {
  kUnknown,      // It may write to any of them, or return a view of one.
  kOnlyReads,    // It does neither.
  kWritesFirst,  // It writes to its first argument, and only reads the others.
};

// Takes the name of a C function. The shim's table has the answers.
using EffectLookup = Effect (*)(std::string_view function);

// For a caller that has no use for knowing which inputs are written.
inline Effect NoKnownEffect(std::string_view /*function*/) { return Effect::kUnknown; }

}  // namespace aoti::formats
