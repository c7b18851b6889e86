#pragma once

#include <string>

#include "aoti_runner/options/options.h"

namespace aoti::runner {

// Returns the report; see aoti_replay.
std::string Replay(const std::string& path, const ReplaySettings& settings);

}  // namespace aoti::runner
