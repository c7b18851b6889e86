// Calls into the code of an op library.
#pragma once

#include "base/function_ref.h"
#include "proxy_executor/registry/op_call.h"

namespace aoti::proxy::stable {

// Runs `code`, whose calls of the dispatcher find the ops of `environment`. What it
// throws becomes an Error: if a shim function failed, the one that says why.
void CallLibrary(const OpEnvironment* environment, FunctionRef<void()> code);

// The environment of the innermost CallLibrary on this thread, or null.
const OpEnvironment* LibraryEnvironment() noexcept;

}  // namespace aoti::proxy::stable
