#include "aoti_runner/cli/commands/abi.h"

#include <aoti/check.h>

#include <nlohmann/json.hpp>
#include <string>

#include "aoti_runner/cli/commands/load.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/file.h"

namespace aoti::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string Changes(const Json& changes) {
  Table rows;
  for (const Json& change : changes) {
    rows.push_back({change.at("breaking").get<bool>() ? "breaking" : "compatible",
                    change.at("message").get<std::string>()});
  }
  return rows.empty() ? "no changes" : FormatTable(rows);
}

}  // namespace

std::string ReadManifest(const std::string& path) {
  std::string manifest = io::ReadFile(path);
  if (manifest.empty()) {
    Fail(ErrorCode::kInvalidArgument, path, " is empty; expected a manifest from 'aoti abi dump'");
  }
  return manifest;
}

ExitCode Execute(const AbiDumpCommand& command) {
  std::string manifest = AbiDump(LoadOps(command).get());
  if (!manifest.ends_with('\n')) manifest += '\n';
  if (command.output_path.empty()) {
    Print(manifest);
  } else {
    io::ReplaceFile(command.output_path, manifest);
  }
  return ExitCode::kSuccess;
}

ExitCode Execute(const AbiDiffCommand& command) {
  Json diff;
  try {
    diff = Json::parse(AbiDiff(ReadManifest(command.old_path), ReadManifest(command.new_path)));
  } catch (const Error& error) {
    // Status 1 is kept for a break.
    PrintError(error.what());
    return ExitCode::kUsage;
  }
  Print(command.json ? diff.dump(2, ' ', /*ensure_ascii=*/true) : Changes(diff.at("changes")));
  return diff.at("breaking").get<bool>() ? ExitCode::kFailure : ExitCode::kSuccess;
}

}  // namespace aoti::cli
