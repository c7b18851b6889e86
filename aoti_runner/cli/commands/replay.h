// aoti replay: runs recorded op calls against a library, without their model.
#pragma once

#include <aoti/replay.h>

#include <string>
#include <vector>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

struct ReplayCommand {
  std::string path;
  std::vector<std::string> op_libraries;
  std::string libtorch;
  ReplayOptions replay;  // Without `ops`, `filter` and `observe`, which the others give.
  ObserverOptions observers;
  bool json = false;
};

ExitCode Execute(const ReplayCommand& command);

}  // namespace aoti::cli
