// The libraries that are installed beside the runtime, and the imports that need them.
#pragma once

#include <span>
#include <string_view>

#include "formats/package/compiled_model.h"

namespace aoti::check {

struct KernelLibrary {
  std::string_view file;
  // It defines the imports that begin with this. Empty if models reach it only through the shim.
  std::string_view symbol_prefix;
  // Whether a model calls an operator that uses it. Null if no operator needs it.
  bool (*is_called_by)(const formats::CompiledModel& model) = nullptr;
  // Loads it, or throws. Null if binding an import does that.
  void (*load)() = nullptr;

  bool DefinesImport(std::string_view name) const {
    return !symbol_prefix.empty() && name.starts_with(symbol_prefix);
  }
  bool IsNeededBy(const formats::CompiledModel& model) const;
};

std::span<const KernelLibrary> KernelLibraries();

// Loads those that `model` needs, so that a broken one fails the load and not a run.
void LoadKernelLibraries(const formats::CompiledModel& model);

}  // namespace aoti::check
