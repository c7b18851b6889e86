// aoti ops stub: writes a plugin skeleton for the custom ops that a model lacks.
#pragma once

#include <string>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

struct StubCommand {
  ModelOptions model;
  std::string output_path;  // Empty for standard output.
  bool force = false;       // Replace the output if it exists.
};

ExitCode Execute(const StubCommand& command);

}  // namespace aoti::cli
