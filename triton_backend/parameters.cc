#include "triton_backend/parameters.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/fail.h"
#include "base/source_text.h"

namespace aoti::triton {
namespace {

namespace fs = std::filesystem;

template <typename Number>
Number ReadNumber(std::string_view text) {
  Number number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || stop != text.end()) {
    Fail(ErrorCode::kInvalidArgument, "expected a whole number, got \"", text, '"');
  }
  return number;
}

bool ReadSwitch(std::string_view text) {
  if (text != "true" && text != "false") {
    Fail(ErrorCode::kInvalidArgument, "expected true or false, got \"", text, '"');
  }
  return text == "true";
}

fs::path Locate(std::string_view name, const fs::path& version_folder) {
  for (const fs::path& folder : {version_folder, version_folder.parent_path()}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  Fail(ErrorCode::kNotFound, "there is no ", name, " in ", version_folder.string(),
       " or in the folder above");
}

void Apply(const std::string& key, std::string_view value, const fs::path& folder,
           Parameters& parameters) {
  LoadOptions& load = parameters.load;
  if (key == "ops") {
    for (const auto& part : std::views::split(value, ',')) {
      const std::string_view name = Trim({part.begin(), part.end()});
      if (!name.empty()) parameters.op_libraries.push_back(Locate(name, folder));
    }
  } else if (key == "libtorch") {
    parameters.libtorch = Locate(value, folder);
  } else if (key == "threads" || key == "INTRA_OP_THREAD_COUNT") {
    // The keys come in order, so ours has the last word. To PyTorch, -1 is the default.
    load.num_threads = ReadNumber<int32_t>(value == "-1" ? "0" : value);
  } else if (key == "precision") {
    load.precision = value;
  } else if (key == "model_name") {
    load.model_name = value;
  } else if (key == "tuning") {
    load.tuning_path = Locate(value, folder);
  } else if (key == "seed") {
    load.seed = ReadNumber<uint64_t>(value);
  } else if (key == "shared_state") {
    parameters.shares_state = ReadSwitch(value);
  } else if (std::ranges::any_of(key,
                                 [](unsigned char letter) { return std::islower(letter) != 0; })) {
    // One in capitals is for Triton, or for its PyTorch back end.
    Fail(ErrorCode::kInvalidArgument,
         "it is unknown; expected ops, libtorch, threads, precision, model_name, tuning, seed or "
         "shared_state");
  }
}

}  // namespace

Parameters ReadParameters(const nlohmann::json& config, const fs::path& version_folder) {
  Parameters parameters;
  const nlohmann::json given = config.value("parameters", nlohmann::json::object());
  for (const auto& [key, value] : given.items()) {
    try {
      const std::string text = value.value("string_value", "");
      Apply(key, Trim(text), version_folder, parameters);
    } catch (const Error& error) {
      Fail(error.code(), "config.pbtxt, parameter ", key, ": ", error.what());
    }
  }
  return parameters;
}

}  // namespace aoti::triton
