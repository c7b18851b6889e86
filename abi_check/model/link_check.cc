#include "abi_check/model/link_check.h"

#include <algorithm>
#include <map>
#include <utility>

#include "abi_check/model/gpu_check.h"
#include "abi_check/model/host_target.h"
#include "abi_check/model/kernel_libraries.h"
#include "aoti_shim/link/llvm_openmp.h"
#include "aoti_shim/link/torch_imports.h"
#include "base/fail.h"

namespace aoti::check {
namespace {

using formats::ElfImport;
using formats::ElfVersionNeed;

// Whether nothing but the runtime, or one of its op libraries, may supply an import.
bool IsForRuntime(std::string_view name) {
  return shim::IsTorchFunction(name) || shim::IsLlvmOpenMpFunction(name);
}

class LinkCheck {
 public:
  LinkCheck(const formats::CompiledModel& model, const proxy::OpRegistry& ops, const Target& target,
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
      if (import.weak || !IsForRuntime(import.name) || IsBound(import.name)) continue;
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
           "pass the library that defines them with --ops, or a libtorch that does with "
           "--libtorch, or export the model without those "
           "operators; if it is from a newer PyTorch, upgrade the runtime");
  }

  // Those that the loader stands in for.
  bool IsDropped(std::string_view name) const {
    return shim::IsTorchLibrary(name) || shim::IsLlvmOpenMp(name) ||
           target_->ReplacesLibrary(name) || std::ranges::count(ops_->library_names(), name) > 0;
  }

  bool FindLibraries() {
    const size_t reported = findings_->size();
    for (const std::string_view name : model_->elf.DynamicStrings(DT_NEEDED)) {
      if (IsDropped(name) || (for_cuda_ && IsCudaDriver(name))) continue;
      // Its exceptions and streams are not those that the runtime's hooks handle.
      if (name.starts_with("libc++.so")) {
        Report("library", Concat("it was compiled for LLVM's C++ library, ", name),
               "compile it without -stdlib=libc++");
        continue;
      }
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

  // PyPI's libtorch carries parts of a newer libstdc++, so a model imports those with no version. A
  // manifest lists only versions, and this host's library of that name knows which has the symbol.
  bool HasVersionThatDefines(std::string_view name, const Library& library,
                             const ElfImport& import) const {
    const std::unique_ptr<Library> here = Host().FindLibrary(name, model_->elf);
    return here != nullptr && here->Defines(import) &&
           std::ranges::any_of(library.Versions(), [&](const std::string& version) {
             return here->Defines({import.name, version});
           });
  }

  bool IsDefined(ElfImport import) const {
    // A failed lookup is slow, so the library that the version names goes first.
    const auto need =
        std::ranges::find(model_->elf.version_needs(), import.version, &ElfVersionNeed::version);
    if (need != model_->elf.version_needs().end()) {
      const auto named = libraries_.find(need->library);
      if (named != libraries_.end() && named->second->Defines(import)) return true;
      if (IsDropped(need->library)) import.version = {};
    }
    // The loader takes these from the OpenMP runtime that it comes with.
    if (import.version.empty() && import.name.starts_with("omp_")) {
      return shim::ResolveTorchImport(import.name) != nullptr;
    }
    if (target_->DefinesGlobally(import) || std::ranges::any_of(libraries_, [&](const auto& entry) {
          return entry.second->Defines(import);
        })) {
      return true;
    }
    return import.version.empty() && std::ranges::any_of(libraries_, [&](const auto& entry) {
             return HasVersionThatDefines(entry.first, *entry.second, import);
           });
  }

  void CheckOtherImports() {
    Names missing;
    for (const ElfImport& import : model_->elf.imports()) {
      if (import.weak || IsForRuntime(import.name) || IsBound(import.name)) continue;
      if (for_cuda_ && IsCudaFunction(import.name)) continue;
      if (lacking_versions_.contains(import.version) || IsDefined(import)) continue;
      missing.emplace(import.name);
    }
    if (missing.empty()) return;
    Report("symbol", Concat("it uses symbols that none of its libraries defines: ", Join(missing)),
           "link the model against the library that defines them, or export it without the "
           "operators that call them");
  }

  const formats::CompiledModel* model_;
  const proxy::OpRegistry* ops_;
  const Target* target_;
  std::vector<Finding>* findings_;
  bool for_cuda_ = model_->is_for_cuda();
  std::map<std::string_view, std::unique_ptr<Library>> libraries_;
  Names lacking_versions_;
};

}  // namespace

void CheckLinking(const formats::CompiledModel& model, const proxy::OpRegistry& ops,
                  const Target& target, std::vector<Finding>& findings) {
  LinkCheck(model, ops, target, findings).Run();
}

}  // namespace aoti::check
