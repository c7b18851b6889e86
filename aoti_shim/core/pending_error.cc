#include "aoti_shim/core/pending_error.h"

#include <utility>

#include "base/fail.h"

namespace aoti::shim {
namespace {

thread_local std::optional<Error> pending_error;

// Made ahead of need: copying an Error allocates nothing.
const Error kOutOfMemory(ErrorCode::kOutOfMemory, "out of memory");

}  // namespace

void SetPendingError(std::string_view context) noexcept {
  try {
    const Error error = CurrentError();
    pending_error = Error(error.code(), Concat(context, context.empty() ? "" : ": ", error.what()));
  } catch (...) {
    pending_error = kOutOfMemory;
  }
}

void SetPendingError(const std::optional<Error>& error) noexcept { pending_error = error; }

std::optional<Error> TakePendingError() noexcept {
  if (!pending_error) return std::nullopt;
  return std::exchange(pending_error, std::nullopt);
}

}  // namespace aoti::shim
