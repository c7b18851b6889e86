#include "aoti_shim/cuda/model_kernels.h"

#include <utility>

#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

thread_local ModelKernels* current_kernels = nullptr;

// The model throws when it sees a failure, and the run then reports the pending error.
template <typename Load>
int Guard(const Load& load) noexcept {
  constexpr int kInvalidImage = 200;
  try {
    if (current_kernels == nullptr) Fail(ErrorCode::kUnsupported, "no run is in progress");
    load(*current_kernels);
    return 0;
  } catch (...) {
    SetPendingError("cuModuleLoad");
    return kInvalidImage;
  }
}

int KeepLoaded(void* /*module*/) noexcept { return 0; }

}  // namespace

ModelKernels::Scope::Scope(ModelKernels& kernels) noexcept
    : previous_(std::exchange(current_kernels, &kernels)) {}

ModelKernels::Scope::~Scope() { current_kernels = previous_; }

void* ModelKernels::FindHook(std::string_view name) {
  if (name == "cuModuleLoad") return reinterpret_cast<void*>(&LoadFile);
  if (name == "cuModuleLoadData") return reinterpret_cast<void*>(&LoadImage);
  return name == "cuModuleUnload" ? reinterpret_cast<void*>(&KeepLoaded) : nullptr;
}

int ModelKernels::LoadImage(void** module, const void* image) noexcept {
  return Guard([&](ModelKernels& self) {
    *module = self.modules_.emplace_back(LoadLibrary().LoadModule(image))->handle();
  });
}

int ModelKernels::LoadFile(void** module, const char* path) noexcept {
  const void* image = nullptr;
  const int status = Guard([&](const ModelKernels& self) {
    const std::string_view whole = path;
    const std::string_view name = whole.substr(whole.rfind('/') + 1);
    const auto found = self.binaries_.find(name);
    if (found == self.binaries_.end()) {
      Fail(ErrorCode::kUnsupported, "the kernel binary ", name,
           " is missing; keep the files that PyTorch wrote beside the library");
    }
    image = found->second.data();
  });
  return status == 0 ? LoadImage(module, image) : status;
}

}  // namespace aoti::shim::cuda
