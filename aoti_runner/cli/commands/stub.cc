#include "aoti_runner/cli/commands/stub.h"

#include <aoti/ops.h>

#include <filesystem>
#include <string>
#include <system_error>

#include "aoti_runner/cli/commands/load.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/file.h"

namespace aoti::cli {

ExitCode Execute(const StubCommand& command) {
  const std::string source = WithOps(command.model, OpStubs);
  const std::string& path = command.output_path;
  if (path.empty()) {
    Print(source);
    return ExitCode::kSuccess;
  }
  // The file is meant to be edited, so one that exists may hold someone's work.
  std::error_code ignored;
  if (!command.force && std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) {
    Fail(ErrorCode::kInvalidArgument, path,
         " already exists; choose another name, or pass --force to replace it");
  }
  io::ReplaceFile(path, source);
  return ExitCode::kSuccess;
}

}  // namespace aoti::cli
