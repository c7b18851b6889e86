// Hands a model the kernel binaries of its package.
//
// The generated code loads each kernel on first use, from a path on the machine that compiled it.
// We supply its cuModuleLoad, which takes the binary of that name from memory instead. So nothing
// is unpacked to disk, and the kernels go when the instance does: older models never unload them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_shim/cuda/interface.h"

namespace aoti::shim::cuda {

// The bytes of each, by its file's name.
using KernelBinaries = std::map<std::string, std::string, std::less<>>;

// The kernels that one instance has loaded.
class ModelKernels {
 public:
  // Serves the calls that the model makes on this thread, for a scope.
  class Scope {
   public:
    explicit Scope(ModelKernels& kernels) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    ModelKernels* previous_;
  };

  // The stand-in for one of the model's imports, or null if it needs none.
  static void* FindHook(std::string_view name);

  // `binaries` must outlive this object.
  explicit ModelKernels(const KernelBinaries& binaries) : binaries_(binaries) {}

 private:
  // These return a CUresult.
  static int LoadFile(void** module, const char* path) noexcept;
  static int LoadImage(void** module, const void* image) noexcept;

  const KernelBinaries& binaries_;
  std::vector<std::unique_ptr<Module>> modules_;
};

}  // namespace aoti::shim::cuda
