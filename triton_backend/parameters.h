// The `parameters` of a configuration. docs/triton.md lists them.
#pragma once

#include <aoti/model.h>

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <vector>

namespace aoti::triton {

struct Parameters {
  LoadOptions load;
  std::vector<std::filesystem::path> op_libraries;
  std::string libtorch;
  bool shares_state = false;
};

// A relative path is looked for in `version_folder`, and then in the folder above that.
Parameters ReadParameters(const nlohmann::json& config,
                          const std::filesystem::path& version_folder);

}  // namespace aoti::triton
