// What the command line asks for, apart from how it is spelled.
#pragma once

#include <aoti/model.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace aoti::cli {

enum class ExitCode : uint8_t { kSuccess = 0, kFailure = 1, kUsage = 2 };

struct ModelOptions {
  std::string path;
  std::vector<std::string> op_libraries;
  std::string libtorch;
  std::vector<std::string> weight_files;
  LoadOptions load;  // Without `ops`, which load.h makes from the libraries.
};

struct ShapeRequest {
  std::string input;
  std::vector<int64_t> sizes;
};

struct InputOptions {
  std::vector<std::string> files;  // Each "[NAME=]FILE".
  bool random = false;             // Make up the inputs that no file gives.
  std::vector<ShapeRequest> shapes;
  uint64_t seed = 0;
};

// An empty path means that the observer is not wanted.
struct ObserverOptions {
  bool trace = false;
  std::string trace_path;
  bool check_nan = false;
  std::string dump_folder;
  std::string record_path;
  std::string filter;  // For all of the above.
  std::string profile_path;
  bool timing = false;
};

struct ExpectOptions {
  std::string path;
  std::optional<double> rtol;
  std::optional<double> atol;
};

}  // namespace aoti::cli
