// aoti bench: times a model through the public API.
#pragma once

#include <cstdint>
#include <optional>

#include "aoti_runner/cli/options.h"

namespace aoti::cli {

struct BenchCommand {
  ModelOptions model;
  InputOptions inputs;
  // Counts of runs. Without one, that phase runs for a set time.
  std::optional<int64_t> iterations;
  std::optional<int64_t> warmup;
  bool json = false;
};

ExitCode Execute(const BenchCommand& command);

}  // namespace aoti::cli
