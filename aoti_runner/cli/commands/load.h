// Hands the model that a subcommand names, with its op libraries, to the library.
#pragma once

#include <aoti/model.h>
#include <aoti/ops.h>

#include <string>
#include <vector>

#include "aoti_runner/cli/commands/weight_files.h"
#include "aoti_runner/cli/options/options.h"
#include "aoti_runner/cli/reports/terminal.h"

namespace aoti::cli {

template <typename Options>
Ops LoadOps(const Options& options) {
  Ops ops;
  if (!options.libtorch.empty()) ops.UseLibtorch(options.libtorch);
  for (const std::string& library : options.op_libraries) ops.LoadLibrary(library);
  return ops;
}

// Loads the op libraries, then returns `use(path, load_options)`.
template <typename Use>
auto WithOps(const ModelOptions& options, const Use& use) {
  const Ops ops = LoadOps(options);
  LoadOptions load = options.load;
  load.ops = ops.get();
  return use(options.path, load);
}

inline Model LoadModelQuietly(const ModelOptions& options) {
  Model model = WithOps(
      options, [](const std::string& path, const LoadOptions& load) { return Model(path, load); });
  if (!options.weight_files.empty()) LoadWeightFiles(model, options.weight_files);
  return model;
}

// Prints the model's warnings on standard error, and a note if its inputs cannot be checked in
// full.
inline Model LoadModel(const ModelOptions& options) {
  Model model = LoadModelQuietly(options);
  for (const std::string& warning : model.warnings()) PrintWarning(warning);
  if (const char* reason = model.signature().incomplete_reason) PrintNote(reason);
  return model;
}

}  // namespace aoti::cli
