// aoti run: runs a model, then saves, describes and checks its outputs.
#pragma once

#include <cstdint>
#include <string>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

struct RunCommand {
  ModelOptions model;
  InputOptions inputs;
  ExpectOptions expect;
  ObserverOptions observers;
  std::string output_path;
  int64_t repeat = 1;
  bool compare_exact = false;
};

ExitCode Execute(const RunCommand& command);

}  // namespace aoti::cli
