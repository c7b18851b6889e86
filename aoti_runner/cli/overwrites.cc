#include "aoti_runner/cli/overwrites.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "base/fail.h"

namespace aoti::cli {
namespace {

namespace fs = std::filesystem;

// Links resolved, as far as the path exists.
fs::path Resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

// A pipe or a device loses nothing by being written to.
bool IsStream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

bool IsSameFile(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

bool IsPartOfUnpackedPackage(const fs::path& file, const fs::path& folder) {
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".so", ".cpp", ".json", ".blob", ".cubin", ".fatbin"});
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored) || !fs::exists(file, ignored)) return false;
  const fs::path within = Resolved(file).lexically_relative(Resolved(folder));
  if (within.empty() || *within.begin() == "..") return false;
  // The top of the folder may hold the user's own reports, unless it is that of the library.
  const std::string name = within.filename();
  return within.has_parent_path() ||
         (std::ranges::count(kExtensions, within.extension().native()) > 0 &&
          (within.extension() != ".json" || name.find(".wrapper") != std::string::npos));
}

class Files {
 public:
  void Add(const Answered& /*command*/) {}
  void Add(const AbiDiffCommand& /*command*/) {}
  void Add(const InspectCommand& /*command*/) {}

  void Add(const RunCommand& command) {
    Add(command.model);
    Add(command.inputs);
    Add(command.observers);
    read_.push_back(command.expect.path);
    Write("--output", command.output_path);
  }

  void Add(const BenchCommand& command) {
    Add(command.model);
    Add(command.inputs);
    Add(command.observers);
  }

  void Add(const TuneCommand& command) {
    Add(command.model);
    Add(command.inputs);
    Write("--output", OutputPathOf(command));
  }

  void Add(const ReplayCommand& command) {
    read_ = command.op_libraries;
    read_.push_back(command.path);
    Add(command.observers);
  }

  void Add(const StubCommand& command) {
    Add(command.model);
    Write("--output", command.output_path);
  }

  void Add(const CheckCommand& command) {
    Add(command.model);
    for (const std::string& path : command.paths) AddModel(path);
    read_.push_back(command.manifest_path);
    Write("--junit", command.junit_path);
  }

  void Add(const AbiDumpCommand& command) {
    read_ = command.op_libraries;
    Write("--output", command.output_path);
  }

  void Check() const {
    for (auto output = written_.begin(); output != written_.end(); ++output) {
      for (const std::string& input : read_) {
        if (IsSameFile(output->path, input) || IsPartOfUnpackedPackage(output->path, input)) {
          Refuse(output->option, output->path, input);
        }
      }
      for (auto other = written_.begin(); other != output; ++other) {
        if (Resolved(other->path) != Resolved(output->path)) continue;
        Fail(ErrorCode::kInvalidArgument, other->option, " and ", output->option,
             " would both write ", output->path, "; give each a file of its own");
      }
    }
    for (const std::string& input : read_) {
      const fs::path file = Resolved(input);
      const std::string name = file.filename();
      const bool looks_dumped = name.starts_with("run") && name.find("-op") != std::string::npos;
      if (looks_dumped && IsSameFile(file.parent_path(), dump_folder_)) {
        Refuse("--dump", dump_folder_, input);
      }
    }
  }

 private:
  struct Output {
    std::string_view option;
    std::string path;
  };

  [[noreturn]] static void Refuse(std::string_view option, std::string_view output,
                                  std::string_view input) {
    Fail(ErrorCode::kInvalidArgument, option, ' ', output, " would overwrite the input ", input,
         "; choose another name");
  }

  void Write(std::string_view option, const std::string& path) {
    if (!path.empty() && !IsStream(path)) written_.push_back({option, path});
  }

  void AddModel(const std::string& path) {
    read_.push_back(path);
    if (!path.ends_with(".so")) return;
    for (const char* companion : {".json", "_metadata.json", "_weights.blob"}) {
      read_.push_back(path.substr(0, path.rfind('.')) + companion);
    }
  }

  void Add(const ModelOptions& model) {
    AddModel(model.path);
    read_.insert(read_.end(), model.op_libraries.begin(), model.op_libraries.end());
    read_.insert(read_.end(), model.weight_files.begin(), model.weight_files.end());
    read_.insert(read_.end(), {model.load.nodes_path, model.load.tuning_path});
    if (const char* trace = std::getenv("AOTI_TRACE_FILE")) Write("AOTI_TRACE_FILE", trace);
  }

  // Either reading of "NAME=FILE" counts.
  void Add(const InputOptions& inputs) {
    for (const std::string& argument : inputs.files) {
      read_.insert(read_.end(), {argument, argument.substr(argument.find('=') + 1)});
    }
  }

  void Add(const ObserverOptions& observers) {
    Write("--trace-file", observers.trace_path);
    Write("--record", observers.record_path);
    Write("--profile", observers.profile_path);
    dump_folder_ = observers.dump_folder;
  }

  std::vector<std::string> read_;  // An empty path is no file.
  std::vector<Output> written_;
  std::string dump_folder_;
};

}  // namespace

void RefuseOverwrites(const Command& command) {
  Files files;
  std::visit([&](const auto& each) { files.Add(each); }, command);
  files.Check();
}

}  // namespace aoti::cli
