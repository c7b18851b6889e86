#include "aoti_shim/link/torch_imports.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <omp.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/core/kernel_library.h"
#include "base/fail.h"

namespace aoti::shim {
namespace {

// A process can hold two OpenMP runtimes. A model's kernels must ask the one that
// our teams come from for their thread ids, whichever the linker would find first.
void* FindInOurOpenMp(const std::string& name) {
  static void* const runtime = [] {
    Dl_info info{};
    return dladdr(reinterpret_cast<void*>(&omp_get_thread_num), &info) != 0
               ? dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD)
               : nullptr;
  }();
  return runtime != nullptr ? dlsym(runtime, name.c_str()) : nullptr;
}

std::string Demangle(std::string_view symbol) {
  const std::string mangled(symbol);
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : mangled;
}

bool IsInLibtorchScope(const std::string& name) {
  for (const std::string_view scope : {"at::", "c10::", "torch::", "caffe2::"}) {
    if (name.starts_with(scope) || name.find(Concat(' ', scope)) != std::string::npos) return true;
  }
  return false;
}

}  // namespace

bool IsTorchLibrary(std::string_view name) {
  return name.starts_with("libtorch.") || name.starts_with("libtorch_") ||
         name.starts_with("libc10.") || name.starts_with("libc10_") ||
         name.starts_with("libsleef.");
}

bool IsTorchFunction(std::string_view name) {
  return name.starts_with("aoti_torch_") || name.starts_with("aoti_record_function_") ||
         name.starts_with("torch_") || name.starts_with("Sleef_");
}

std::vector<std::string> LibtorchCppImports(const formats::ElfFile& elf) {
  std::vector<std::string> names;
  for (const formats::ElfImport& import : elf.imports()) {
    if (import.weak || !import.name.starts_with("_Z") || !import.version.empty()) continue;
    std::string name = Demangle(import.name);
    if (IsInLibtorchScope(name)) names.push_back(std::move(name));
  }
  return names;
}

void* ResolveTorchImport(std::string_view name) {
  if (name.starts_with("Sleef_")) return FindKernelSymbol("libsleef.so.3", std::string(name));
  if (name.starts_with("omp_") || name.starts_with("GOMP_"))
    return FindInOurOpenMp(std::string(name));
  return FindShimSymbol(name);
}

}  // namespace aoti::shim
