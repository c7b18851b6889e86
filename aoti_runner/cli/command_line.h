// Turns the arguments into a command. The only place that knows their spelling.
#pragma once

#include <variant>

#include "aoti_runner/cli/commands/abi.h"
#include "aoti_runner/cli/commands/bench.h"
#include "aoti_runner/cli/commands/check.h"
#include "aoti_runner/cli/commands/inspect.h"
#include "aoti_runner/cli/commands/replay.h"
#include "aoti_runner/cli/commands/run.h"
#include "aoti_runner/cli/commands/stub.h"
#include "aoti_runner/cli/commands/tune.h"
#include "aoti_runner/cli/options/options.h"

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
