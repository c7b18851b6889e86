// Relates serialised arguments, whose kind follows the value, to declared types.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "schemas/op_calls.h"
#include "schemas/op_schema.h"

namespace aoti::proxy {

// Empty for null.
inline std::string_view Text(const flatbuffers::String* string) {
  return string != nullptr ? string->string_view() : std::string_view();
}

// The narrowest type of `argument`; empty for None, which has every optional
// type. Throws kUnsupported for a kind that no op can take.
std::optional<schemas::OpType> TypeOf(const schemas::fb::Argument& argument);

// Whether a parameter of `type` can take `argument`.
bool Accepts(const schemas::OpType& type, const schemas::fb::Argument& argument);

}  // namespace aoti::proxy
