#include "abi_check/link_check.h"

#include <algorithm>
#include <map>
#include <utility>

#include "abi_check/gpu_check.h"
#include "abi_check/kernel_libraries.h"
#include "aoti_shim/link/torch_imports.h"
#include "schemas/fail.h"

namespace aoti::check {
namespace {

using schemas::ElfImport;
using schemas::ElfVersionNeed;

class LinkCheck {
 public:
  LinkCheck(const schemas::CompiledModel& model, const proxy::OpRegistry& ops, const Target& target,
            std::vector<Finding>& findings)
      : model_(&model), ops_(&ops), target_(&target), findings_(&findings) {}

  void Run() {
    CheckTorchFunctions();
    const std::vector<std::string> leaked = shim::LibtorchCppImports(model_->elf);
    if (!leaked.empty()) {
      Report("libtorch_symbol", Concat("it calls libtorch's C++ symbols: ", Join(leaked, "; ")),
             "compile it without the options or operators that bring them in");
    }
    const bool found_all = FindLibraries();
    CheckVersions();
    // Otherwise the likely home of an import is a library that has been reported.
    if (found_all && leaked.empty()) CheckOtherImports();
  }

 private:
  void Report(std::string_view kind, std::string message, std::string remedy) {
    findings_->push_back({kind, std::move(message), std::move(remedy)});
  }

  bool IsBound(std::string_view name) const {
    return target_->HasFunction(name) || ops_->FindShimFunction(name) != nullptr;
  }

  // Null, with a finding, if it cannot be used.
  std::unique_ptr<Library> Require(std::string_view kind, std::string_view name,
                                   std::unique_ptr<Library> library, std::string remedy) {
    const Names missing = library ? library->MissingDependencies() : Names();
    if (library && missing.empty()) return library;
    Report(kind,
           Concat("it needs the library ", name, library ? ", and so " : "", Join(missing),
                  ", which cannot be found"),
           std::move(remedy));
    return nullptr;
  }

  void CheckTorchFunctions() {
    Names missing;
    for (const ElfImport& import : model_->elf.imports()) {
      if (import.weak || !shim::IsTorchFunction(import.name) || IsBound(import.name)) continue;
      missing.emplace(import.name);
    }
    for (const KernelLibrary& kernels : KernelLibraries()) {
      if (!kernels.IsNeededBy(*model_)) continue;
      const std::unique_ptr<Library> library =
          Require("kernel_library", kernels.file, target_->FindKernelLibrary(kernels.file),
                  "restore the file to lib/aoti from a complete installation");
      std::erase_if(missing, [&](const std::string& name) {
        return kernels.DefinesImport(name) && (!library || library->Defines({name}));
      });
    }
    if (missing.empty()) return;
    Report("shim_symbol", Concat("it calls functions that this runtime lacks: ", Join(missing)),
           "pass the library that defines them with --ops, or export the model without those "
           "operators");
  }

  // As PrivateLibrary decides it.
  bool IsDropped(std::string_view name) const {
    if (shim::IsTorchLibrary(name)) return true;
    return (target_->ReplacesLibrary(name) ||
            std::ranges::count(ops_->library_names(), name) > 0) &&
           std::ranges::count(model_->elf.version_needs(), name, &ElfVersionNeed::library) == 0;
  }

  bool FindLibraries() {
    const size_t reported = findings_->size();
    for (const std::string_view name : model_->elf.DynamicStrings(DT_NEEDED)) {
      if (IsDropped(name) || (for_cuda_ && IsCudaDriver(name))) continue;
      std::unique_ptr<Library> library =
          Require("library", name, target_->FindLibrary(name, model_->elf),
                  "pass that file with --ops if it is an op library, or else put its folder on "
                  "LD_LIBRARY_PATH");
      if (library) libraries_[name] = std::move(library);
    }
    return findings_->size() == reported;
  }

  // A symbol of that version proves it, and is much quicker to find than the list.
  bool HasVersion(const Library& library, std::string_view version) const {
    const auto proves = [&](const ElfImport& import) {
      return import.version == version && library.Defines(import);
    };
    return std::ranges::any_of(model_->elf.imports(), proves) ||
           library.Versions().contains(version);
  }

  void CheckVersions() {
    for (const auto& [name, library] : libraries_) {
      Names lacking;
      for (const ElfVersionNeed& need : model_->elf.version_needs()) {
        if (need.library != name || HasVersion(*library, need.version)) continue;
        lacking.emplace(need.version);
      }
      if (lacking.empty()) continue;
      Report("symbol_version", Concat("it needs ", Join(lacking), ", which ", name, " lacks"),
             Concat("install a newer ", name, ", or compile the model on an older system"));
      lacking_versions_.merge(lacking);
    }
  }

  bool IsDefined(const ElfImport& import) const {
    // A failed lookup is slow, so the library that the version names goes first.
    const auto need =
        std::ranges::find(model_->elf.version_needs(), import.version, &ElfVersionNeed::version);
    if (need != model_->elf.version_needs().end()) {
      const auto named = libraries_.find(need->library);
      if (named != libraries_.end() && named->second->Defines(import)) return true;
    }
    return target_->DefinesGlobally(import) ||
           std::ranges::any_of(libraries_,
                               [&](const auto& entry) { return entry.second->Defines(import); });
  }

  void CheckOtherImports() {
    Names missing;
    for (const ElfImport& import : model_->elf.imports()) {
      if (import.weak || shim::IsTorchFunction(import.name) || IsBound(import.name)) continue;
      if (for_cuda_ && IsCudaFunction(import.name)) continue;
      if (lacking_versions_.contains(import.version) || IsDefined(import)) continue;
      missing.emplace(import.name);
    }
    if (missing.empty()) return;
    Report("symbol", Concat("it uses symbols that none of its libraries defines: ", Join(missing)),
           "link the model against the library that defines them, or export it without the "
           "operators that call them");
  }

  const schemas::CompiledModel* model_;
  const proxy::OpRegistry* ops_;
  const Target* target_;
  std::vector<Finding>* findings_;
  bool for_cuda_ = model_->is_for_cuda();
  std::map<std::string_view, std::unique_ptr<Library>> libraries_;
  Names lacking_versions_;
};

}  // namespace

void CheckLinking(const schemas::CompiledModel& model, const proxy::OpRegistry& ops,
                  const Target& target, std::vector<Finding>& findings) {
  LinkCheck(model, ops, target, findings).Run();
}

}  // namespace aoti::check
