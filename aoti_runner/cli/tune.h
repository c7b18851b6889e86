// aoti tune: times each operator's candidates, explains them, and saves the winners.
#pragma once

#include <aoti/tuning.h>

#include "aoti_runner/cli/options.h"

namespace aoti::cli {

struct TuneCommand {
  ModelOptions model;
  InputOptions inputs;
  TuneOptions tune;  // With no output path, the file is named after the model.
  bool json = false;
};

ExitCode Execute(const TuneCommand& command);

}  // namespace aoti::cli
