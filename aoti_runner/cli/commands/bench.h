// aoti bench: times a model through the public API.
#pragma once

#include <cstdint>
#include <optional>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

struct BenchCommand {
  ModelOptions model;
  InputOptions inputs;
  ObserverOptions observers;  // For the timed runs.
  int32_t callers = 1;        // Threads that call the one model at once.
  // Counts of each caller's runs. Without one, that phase runs for a set time.
  std::optional<int64_t> iterations;
  std::optional<int64_t> warmup;
  bool compare_exact = false;
  bool json = false;
};

ExitCode Execute(const BenchCommand& command);

}  // namespace aoti::cli
