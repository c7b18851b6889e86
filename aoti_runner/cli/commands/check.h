// aoti check: tells whether models will load, without running any of their code.
#pragma once

#include <string>
#include <vector>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

struct CheckCommand {
  std::vector<std::string> paths;
  ModelOptions model;         // Applies to each of `paths`; its own path is unused.
  std::string manifest_path;  // Empty for this runtime and host.
  std::string junit_path;
  bool json = false;
};

ExitCode Execute(const CheckCommand& command);

}  // namespace aoti::cli
