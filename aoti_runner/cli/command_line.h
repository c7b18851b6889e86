// Turns the arguments into a command. The only place that knows their spelling.
#pragma once

#include <variant>

#include "aoti_runner/cli/abi.h"
#include "aoti_runner/cli/bench.h"
#include "aoti_runner/cli/check.h"
#include "aoti_runner/cli/inspect.h"
#include "aoti_runner/cli/options.h"
#include "aoti_runner/cli/replay.h"
#include "aoti_runner/cli/run.h"
#include "aoti_runner/cli/stub.h"
#include "aoti_runner/cli/tune.h"

namespace aoti::cli {

// The arguments were answered already, with help, the version or a usage error.
struct Answered {
  ExitCode exit_code;
};

inline ExitCode Execute(const Answered& answered) { return answered.exit_code; }

// Each alternative has an overload of Execute.
using Command =
    std::variant<Answered, RunCommand, InspectCommand, BenchCommand, TuneCommand, ReplayCommand,
                 StubCommand, CheckCommand, AbiDumpCommand, AbiDiffCommand>;

Command ParseCommandLine(int argc, const char* const* argv);

}  // namespace aoti::cli
