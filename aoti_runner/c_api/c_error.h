// Keeps exceptions from crossing the public C API.
#pragma once

#include <aoti/c/error.h>

#include <string_view>

#include "base/fail.h"

namespace aoti::runner {

// The exception being handled, as "<context>: <message>" if there is a context.
AotiError* CurrentCError(std::string_view context) noexcept;

// Runs `body`, and returns what it throws.
template <typename Body>
AotiError* CatchErrors(std::string_view context, const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return CurrentCError(context);
  }
}

// Throws kInvalidArgument if `pointer`, the argument called `name`, is null.
template <typename T>
T* Required(T* pointer, std::string_view name) {
  if (pointer == nullptr) Fail(ErrorCode::kInvalidArgument, "the argument `", name, "` is null");
  return pointer;
}

inline std::string_view TextOrEmpty(const char* text) { return text != nullptr ? text : ""; }

// A copy for the caller to free with aoti_string_release.
char* NewCString(std::string_view text);

}  // namespace aoti::runner
