#include "proxy_executor/libraries/op_library.h"

#include <aoti/c/plugin.h>
#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "aoti_shim/link/torch_imports.h"
#include "base/byte_source.h"
#include "base/fail.h"
#include "formats/archive/member.h"
#include "formats/elf/elf.h"
#include "proxy_executor/registry/plugin.h"
#include "proxy_executor/stable/linked_library.h"

namespace aoti::proxy {
namespace {

namespace fs = std::filesystem;
using formats::ElfFile;

constexpr const char* kPluginEntry = "aoti_plugin_v1";
constexpr std::string_view kShimPrefix = "aoti_torch_";

std::vector<std::string_view> DefinitionsStartingWith(const ElfFile& elf, std::string_view prefix) {
  std::vector<std::string_view> names;
  for (const Elf64_Sym& symbol : elf.symbols().entries) {
    const std::string_view name = elf.String(symbol.st_name);
    if (symbol.st_shndx != SHN_UNDEF && name.starts_with(prefix)) names.push_back(name);
  }
  return names;
}

bool RegistersOps(const ElfFile& elf) {
  return std::ranges::any_of(elf.imports(), [](const formats::ElfImport& import) {
    return import.name.starts_with("aoti_torch_library_init_");
  });
}

[[noreturn]] void FailForLackOfOps() {
  Fail(ErrorCode::kInvalidArgument, "it defines no ops: expected a plugin that exports ",
       kPluginEntry, " (AOTI_PLUGIN), a STABLE_TORCH_LIBRARY block, or exported ", kShimPrefix,
       "* functions");
}

// The names by which a model may ask for the library.
void AddNames(const fs::path& path, const ElfFile& elf, OpRegistry& ops) {
  ops.AddLibraryName(path.filename());
  for (const std::string_view name : elf.DynamicStrings(DT_SONAME)) {
    ops.AddLibraryName(std::string(name));
  }
}

void AddPlugin(void* entry, OpRegistry& ops) {
  if (entry != nullptr) DefinePluginOps(reinterpret_cast<decltype(&aoti_plugin_v1)>(entry)(), ops);
}

// Returns whether the library, or one that it needs, supplied anything.
bool AddLinked(const stable::LinkedLibrary& library, OpRegistry& ops) {
  bool supplied = !library.registrations.entries.empty();
  for (const stable::LinkedLibrary* dependency : library.dependencies) {
    supplied |= AddLinked(*dependency, ops);
  }
  ops.AddLinkedLibrary(&library);
  stable::AddRegistrations(library.registrations, ops);
  for (const std::string_view name : DefinitionsStartingWith(library.image->elf(), kShimPrefix)) {
    ops.AddShimFunction(std::string(name), library.code->Find(name));
    supplied = true;
  }
  return supplied;
}

void AddLibrary(const std::string& path, OpRegistry& ops) {
  std::shared_ptr<const ByteSource> bytes = OpenFile(path);
  const std::string canonical = fs::canonical(path);
  const formats::Member file(canonical, std::move(bytes));
  if (file.size() < sizeof(Elf64_Ehdr))
    Fail(ErrorCode::kBadFormat, "it is not a Linux shared library");
  ElfFile elf(file);
  AddNames(path, elf, ops);
  if (std::ranges::count(ops.libraries(), canonical) > 0) return;
  ops.AddLibrary(canonical);

  const bool is_plugin = elf.FindDefinition(kPluginEntry) != nullptr;
  const std::vector<std::string_view> entries = DefinitionsStartingWith(elf, "aoti_plugin_v");
  if (!is_plugin && !entries.empty()) {
    Fail(ErrorCode::kUnsupported, "it is a plugin for a newer ABI: it exports ", Join(entries),
         ", and this runtime loads ", kPluginEntry,
         "; upgrade the runtime, or rebuild the plugin with this one's headers");
  }
  if (ops.bridge() != nullptr && !shim::LibtorchCppImports(elf).empty()) {
    return ops.bridge()->LoadLibrary(canonical);
  }
  stable::CheckUsesCAbiOnly(elf);
  const bool defines_shims = !DefinitionsStartingWith(elf, kShimPrefix).empty();
  if (!is_plugin && !defines_shims && !RegistersOps(elf)) FailForLackOfOps();

  if (defines_shims || stable::UsesTorch(elf)) {
    const stable::LinkedLibrary& library = *stable::LinkLibrary(file, std::move(elf));
    if (!AddLinked(library, ops) && !is_plugin) FailForLackOfOps();
    AddPlugin(library.code->Find(kPluginEntry), ops);
  } else {
    void* handle = dlopen(canonical.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (handle == nullptr) Fail(ErrorCode::kUnsupported, dlerror());
    void* entry = dlsym(handle, kPluginEntry);
    if (entry == nullptr) FailForLackOfOps();
    AddPlugin(entry, ops);
  }
}

}  // namespace

void LoadOpLibrary(const std::string& path, OpRegistry& ops) {
  OpRegistry extended = ops;
  AddLibrary(path, extended);
  ops = std::move(extended);
}

}  // namespace aoti::proxy
