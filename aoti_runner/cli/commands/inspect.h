// aoti inspect: describes a model, even one that cannot run here.
#pragma once

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

struct InspectCommand {
  ModelOptions model;
  bool json = false;
  bool all_weights = false;
};

ExitCode Execute(const InspectCommand& command);

}  // namespace aoti::cli
