// The aoti program.

#include <csignal>
#include <variant>

#include "aoti_runner/cli/command_line.h"
#include "aoti_runner/cli/fatal_signals.h"
#include "aoti_runner/cli/overwrites.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"

int main(int argc, char** argv) {
  namespace cli = aoti::cli;
  // A closed pipe or a file size limit is then a failed write like any other.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  cli::ReportFatalSignals();
  try {
    const cli::Command command = cli::ParseCommandLine(argc, argv);
    cli::RefuseOverwrites(command);
    return static_cast<int>(
        std::visit([](const auto& each) { return cli::Execute(each); }, command));
  } catch (...) {
    cli::PrintError(aoti::CurrentError().what());
    return static_cast<int>(cli::ExitCode::kFailure);
  }
}
