// aoti abi dump and aoti abi diff: write and compare manifests of deployment targets.
#pragma once

#include <string>
#include <vector>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

struct AbiDumpCommand {
  std::vector<std::string> op_libraries;
  std::string libtorch;
  std::string output_path;  // Empty for standard output.
};

struct AbiDiffCommand {
  std::string old_path;
  std::string new_path;
  bool json = false;
};

ExitCode Execute(const AbiDumpCommand& command);
ExitCode Execute(const AbiDiffCommand& command);

// Throws for an empty file, which the library would take to mean this host.
std::string ReadManifest(const std::string& path);

}  // namespace aoti::cli
