#include "aoti_shim/core/kernel_library.h"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <string_view>

#include "base/fail.h"
#include "base/ledger.h"

namespace aoti::shim {
namespace {

std::string FindKernelFolder() {
  Dl_info self{};
  std::array<char, PATH_MAX> resolved{};
  if (dladdr(reinterpret_cast<void*>(&FindKernelFolder), &self) == 0 ||
      realpath(self.dli_fname, resolved.data()) == nullptr) {
    return "";
  }
  const std::string_view path = resolved.data();
  return Concat(path.substr(0, path.rfind('/')), "/aoti/");
}

// Resolved when this library loads: its path may be relative to a working
// directory that the host changes later.
const std::string kKernelFolder = FindKernelFolder();

}  // namespace

const std::string& KernelFolder() { return kKernelFolder; }

void FailOnInterfaceVersion(std::string_view library, int32_t version) {
  Fail(ErrorCode::kUnsupported, library, " does not offer interface version ", version,
       "; install it from the same build as the runtime");
}

void* FindKernelSymbol(const std::string& library, const std::string& symbol) {
  const timing::Region linking(timing::Phase::kLink);
  const std::string installed = kKernelFolder + library;
  const std::string& path = access(installed.c_str(), F_OK) == 0 ? installed : library;
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) {
    Fail(ErrorCode::kUnsupported, "cannot load the kernel library ", installed, ": ", dlerror());
  }
  void* address = dlsym(handle, symbol.c_str());
  dlclose(handle);
  return address;
}

}  // namespace aoti::shim
