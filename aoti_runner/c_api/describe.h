#pragma once

#include <string>

#include "aoti_runner/options/options.h"

namespace aoti::runner {

// The JSON behind aoti_inspect; docs/cli.md lists its keys.
std::string DescribeModel(const std::string& path, const LoadSettings& settings);

}  // namespace aoti::runner
