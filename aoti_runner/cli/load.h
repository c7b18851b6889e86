// Loads the model that a subcommand runs.
#pragma once

#include <aoti/model.h>

#include "aoti_runner/cli/options.h"
#include "aoti_runner/cli/terminal.h"

namespace aoti::cli {

// Says on standard error if the model's inputs cannot be checked in full.
inline Model LoadModel(const ModelOptions& options) {
  Model model(options.path, options.load);
  if (const char* reason = model.signature().incomplete_reason) PrintNote(reason);
  return model;
}

}  // namespace aoti::cli
