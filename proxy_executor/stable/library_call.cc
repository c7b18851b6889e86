#include "proxy_executor/stable/library_call.h"

#include <optional>
#include <string_view>
#include <utility>

#include "aoti_shim/core/pending_error.h"
#include "base/fail.h"

namespace aoti::proxy::stable {
namespace {

thread_local const OpEnvironment* library_environment = nullptr;

// A pending error is the cause unless the library handled it and threw something else.
[[noreturn]] void RethrowCause() {
  const std::optional<Error> pending = shim::TakePendingError();
  try {
    throw;
  } catch (const Error&) {
    // Only aoti_torch_check throws one of ours through a library.
    if (pending) throw Error(*pending);
    throw;
  } catch (...) {
    const Error thrown = CurrentError();
    const std::string_view message = thrown.what();
    if (pending && message.find("API call failed") != std::string_view::npos) throw Error(*pending);
    if (thrown.code() == ErrorCode::kOutOfMemory) throw Error(thrown);
    Fail(ErrorCode::kModelFailed, message);
  }
}

}  // namespace

void CallLibrary(const OpEnvironment* environment, FunctionRef<void()> code) {
  const std::optional<Error> ignored_by_model = shim::TakePendingError();
  const OpEnvironment* outer = std::exchange(library_environment, environment);
  try {
    code();
  } catch (...) {
    library_environment = outer;
    RethrowCause();
  }
  library_environment = outer;
  shim::SetPendingError(ignored_by_model);  // In place of any that the library chose to survive.
}

const OpEnvironment* LibraryEnvironment() noexcept { return library_environment; }

}  // namespace aoti::proxy::stable
