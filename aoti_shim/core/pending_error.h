// The C shim reports a failure as a bare number. Its message waits here, on the
// failing thread, until the model has unwound to whoever ran it.
#pragma once

#include <aoti/error.h>

#include <optional>
#include <string_view>

namespace aoti::shim {

// Records the exception being handled, as "<context>: <message>". Replaces any
// earlier error, which its caller evidently chose to survive.
void SetPendingError(std::string_view context) noexcept;

// Hands over an error that was taken on another thread.
void SetPendingError(const std::optional<Error>& error) noexcept;

// Returns this thread's pending error, and clears it.
std::optional<Error> TakePendingError() noexcept;

}  // namespace aoti::shim
