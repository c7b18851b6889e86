// The observers that come with the runtime; <aoti/c/observe.h> describes each.
// They throw at once for a path that cannot be written.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "aoti_runner/observe/observer.h"

namespace aoti::observe {

// Without a path, to standard error.
std::shared_ptr<Observer> MakeTrace(const std::optional<std::string>& path, OpFilter filter);

// The process's one trace that AOTI_TRACE_FILE and AOTI_TRACE_FILTER describe, as they
// were at the first call. It appends, so that a restart erases nothing.
std::shared_ptr<Observer> DefaultTrace();

std::shared_ptr<Observer> MakeNanCheck(OpFilter filter);
std::shared_ptr<Observer> MakeDump(const std::string& folder, OpFilter filter);
std::shared_ptr<Observer> MakeRecorder(const std::string& path, OpFilter filter);
std::shared_ptr<Observer> MakeProfile(const std::optional<std::string>& path);

}  // namespace aoti::observe
