#include "aoti_shim/link/torch_imports.h"

#include <dlfcn.h>
#include <omp.h>

#include <string>

#include "aoti_shim/core/kernel_library.h"
#include "aoti_shim/exports/symbol_table.h"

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

void* ResolveTorchImport(std::string_view name) {
  if (name.starts_with("Sleef_")) return FindKernelSymbol("libsleef.so.3", std::string(name));
  if (name.starts_with("omp_") || name.starts_with("GOMP_"))
    return FindInOurOpenMp(std::string(name));
  return FindShimSymbol(name);
}

}  // namespace aoti::shim
