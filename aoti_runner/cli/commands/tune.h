// aoti tune: times each operator's candidates, explains them, and saves the winners.
#pragma once

#include <aoti/tuning.h>

#include <string>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

struct TuneCommand {
  ModelOptions model;
  InputOptions inputs;
  TuneOptions tune;
  bool json = false;
};

// By default "bert.tuning", in the working folder, for "models/bert.pt2" or "models/bert/".
std::string OutputPathOf(const TuneCommand& command);

ExitCode Execute(const TuneCommand& command);

}  // namespace aoti::cli
