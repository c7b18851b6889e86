#include "abi_check/model/host_target.h"

#include <aoti/c/error.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>
#include <utility>
#include <vector>

#include "abi_check/model/host_cpu.h"
#include "abi_check/model/kernel_libraries.h"
#include "abi_check/model/library_search.h"
#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/link/cxx_runtime.h"
#include "aoti_shim/link/llvm_openmp.h"
#include "base/fail.h"

namespace aoti::check {
namespace {

using formats::ElfImport;

// What a compiler links a model against, besides PyTorch.
constexpr auto kSystemLibraries = std::to_array<std::string_view>(
    {"ld-linux-x86-64.so.2", "libatomic.so.1", "libc.so.6", "libdl.so.2", "libgcc_s.so.1",
     "libgomp.so.1", "libm.so.6", "libmvec.so.1", "libpthread.so.0", "librt.so.1",
     "libstdc++.so.6"});

// Every process has these, and a model may use them without linking them: PyTorch leaves out -ldl.
constexpr auto kGlobalLibraries = std::to_array<std::string_view>({"libc.so.6", "libdl.so.2"});

Names VersionsOf(const formats::ElfFile& elf) {
  Names names;
  for (const std::string_view version : elf.version_definitions()) names.emplace(version);
  return names;
}

// A library of this process. The linker's own tables answer faster than its file does.
class LoadedLibrary final : public Library {
 public:
  explicit LoadedLibrary(void* handle) : handle_(handle, dlclose) {}

  bool Defines(const ElfImport& import) const override {
    const std::string name(import.name);
    const std::string version(import.version);
    return (version.empty() ? dlsym(handle_.get(), name.c_str())
                            : dlvsym(handle_.get(), name.c_str(), version.c_str())) != nullptr;
  }

  Names Versions() const override {
    link_map* map = nullptr;
    dlinfo(handle_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&map));
    const std::optional<LibraryFile> file = ReadLibraryFile(map->l_name);
    return file ? VersionsOf(file->elf) : Names();
  }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

std::unique_ptr<Library> Open(std::string_view name, const SearchPath& path, Names& seen);

// A library that is not loaded, read from its file with those that it needs.
class UnloadedLibrary final : public Library {
 public:
  UnloadedLibrary(LibraryFile file, const SearchPath& inherited, Names& seen)
      : elf_(std::move(file.elf)) {
    const SearchPath path =
        inherited.Extend(elf_, std::filesystem::absolute(file.path).parent_path().string());
    for (const std::string_view name : elf_.DynamicStrings(DT_NEEDED)) {
      if (!seen.emplace(name).second) continue;
      if (std::unique_ptr<Library> dependency = Open(name, path, seen)) {
        missing_.merge(dependency->MissingDependencies());
        dependencies_.push_back(std::move(dependency));
      } else {
        missing_.emplace(name);
      }
    }
  }

  bool Defines(const ElfImport& import) const override {
    const bool has_version = import.version.empty() ||
                             std::ranges::count(elf_.version_definitions(), import.version) > 0;
    return (has_version && elf_.FindDefinition(import.name) != nullptr) ||
           std::ranges::any_of(dependencies_,
                               [&](const auto& library) { return library->Defines(import); });
  }
  Names Versions() const override { return VersionsOf(elf_); }
  Names MissingDependencies() const override { return missing_; }

 private:
  formats::ElfFile elf_;
  std::vector<std::unique_ptr<Library>> dependencies_;
  Names missing_;
};

std::unique_ptr<Library> FindLoaded(std::string_view name) {
  void* handle = dlopen(std::string(shim::LibraryInPlaceOf(name)).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? std::make_unique<LoadedLibrary>(handle) : nullptr;
}

// `seen` keeps a library that several others need from being read again.
std::unique_ptr<Library> Open(std::string_view name, const SearchPath& path, Names& seen) {
  if (std::unique_ptr<Library> loaded = FindLoaded(name)) return loaded;
  std::optional<LibraryFile> file = SearchForLibrary(name, path);
  return file ? std::make_unique<UnloadedLibrary>(std::move(*file), path, seen) : nullptr;
}

std::unique_ptr<Library> Open(std::string_view name, const SearchPath& path) {
  Names seen;
  return Open(name, path, seen);
}

class HostTarget final : public Target {
 public:
  HostTarget() : platform_{"linux", std::string(HostMachine()), HostInstructionSets()} {}

  const Platform& platform() const override { return platform_; }
  AbiVersion runtime_abi() const override { return {AOTI_VERSION_MAJOR, AOTI_VERSION_MINOR}; }
  Gpus FindGpus() const override {
    if (shim::cuda::LoadedLibrary() == nullptr) {
      const std::unique_ptr<Library> library = FindKernelLibrary(shim::cuda::kLibraryFile);
      if (library == nullptr) {
        return {{},
                Concat("the CUDA back end, ", shim::cuda::kLibraryFile, ", is not installed"),
                "unpack the CUDA tarball over this installation, or export the model on the CPU"};
      }
      if (const Names missing = library->MissingDependencies(); !missing.empty()) {
        return {{},
                Concat("the CUDA back end needs ", Join(missing), ", which cannot be found"),
                "install CUDA 13 and cuDNN 9, and put their folders on LD_LIBRARY_PATH"};
      }
    }
    try {
      return {shim::cuda::LoadLibrary().Capabilities()};
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kOutOfMemory) throw;
      return {{},
              error.what(),
              "run it where nvidia-smi shows a GPU and CUDA 13 or newer, or export it on the CPU"};
    }
  }
  bool HasFunction(std::string_view name) const override {
    return shim::FindShimSymbol(name) != nullptr || shim::FindLlvmOpenMpFunction(name) != nullptr;
  }
  const schemas::OpSchema* FindOp(std::string_view name) const override {
    const proxy::Op* op = proxy::BuiltinOps().Find(name);
    return op != nullptr ? &op->schema : nullptr;
  }
  Names OpNames() const override {
    const auto names = std::views::keys(proxy::BuiltinOps().ops());
    return {names.begin(), names.end()};
  }
  bool OpRunsOn(std::string_view name, DeviceType device) const override {
    return proxy::BuiltinOps().Find(name)->RunsOn(device);
  }
  bool ReplacesLibrary(std::string_view /*name*/) const override { return false; }
  std::unique_ptr<Library> FindLibrary(std::string_view name,
                                       const formats::ElfFile& model) const override {
    if (std::unique_ptr<Library> loaded = FindLoaded(name)) return loaded;
    return Open(name, SearchPath().Extend(model, ""));
  }
  std::unique_ptr<Library> FindKernelLibrary(std::string_view name) const override {
    return Open(name, KernelSearchPath());
  }
  bool DefinesGlobally(const ElfImport& import) const override {
    return LoadedLibrary(dlopen(nullptr, RTLD_LAZY)).Defines(import);
  }

 private:
  Platform platform_;
};

// The definitions of a library that begin with `prefix`, less those with reserved names.
Names PublicSymbols(std::string_view library, std::string_view prefix, const SearchPath& path) {
  Names names;
  const std::optional<LibraryFile> file = SearchForLibrary(library, path);
  if (!file) return names;
  for (const Elf64_Sym& symbol : file->elf.symbols().entries) {
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) continue;
    const std::string_view name = file->elf.String(symbol.st_name);
    if (name.starts_with(prefix) && !name.starts_with('_')) names.emplace(name);
  }
  return names;
}

bool IsUsable(const std::unique_ptr<Library>& library) {
  return library != nullptr && library->MissingDependencies().empty();
}

}  // namespace

const Target& Host() {
  static const Target* const host = new HostTarget;
  return *host;
}

Manifest DescribeHost(const proxy::OpRegistry& ops) {
  Manifest manifest{.runtime_abi = Host().runtime_abi(),
                    .plugin_abi = {1, AOTI_PLUGIN_ABI_MINOR},
                    .platform = Host().platform(),
                    .cuda_capabilities = Host().FindGpus().capabilities};
  for (const shim::ShimSymbol& symbol : shim::ShimSymbols()) manifest.functions.insert(symbol.name);
  for (const std::string_view name : shim::LlvmOpenMpFunctions()) manifest.functions.emplace(name);
  for (const auto& [name, address] : ops.shim_functions()) manifest.functions.insert(name);
  for (const proxy::OpRegistry* registry : {&ops, &proxy::BuiltinOps()}) {
    for (const std::string& name : std::views::keys(registry->ops())) {
      const proxy::Op* op = ops.Find(name);
      manifest.ops.emplace(name, op->schema);
      if (op->RunsOn(DeviceType::kCuda)) manifest.cuda_ops.insert(name);
      if (!op->RunsOn(DeviceType::kCpu)) manifest.cuda_only_ops.insert(name);
    }
  }
  manifest.op_libraries.insert(ops.library_names().begin(), ops.library_names().end());
  for (const std::string_view name : kSystemLibraries) {
    const std::unique_ptr<Library> library = Open(name, {});
    if (IsUsable(library)) manifest.libraries[std::string(name)] = {library->Versions()};
  }
  for (const std::string_view name : kGlobalLibraries) {
    const auto listed = manifest.libraries.find(name);
    if (listed != manifest.libraries.end()) listed->second.symbols = PublicSymbols(name, "", {});
  }
  for (const KernelLibrary& kernels : KernelLibraries()) {
    if (!IsUsable(Host().FindKernelLibrary(kernels.file))) continue;
    LibraryContents& contents = manifest.libraries[std::string(kernels.file)];
    if (kernels.symbol_prefix.empty()) continue;
    contents.symbols = PublicSymbols(kernels.file, kernels.symbol_prefix, KernelSearchPath());
  }
  return manifest;
}

}  // namespace aoti::check
