// The entry point of libaoti_onednn.so.
#include <omp.h>
#include <oneapi/dnnl/dnnl.h>

#include <cstddef>
#include <memory>

#include "aoti_shim/onednn/interface.h"
#include "aoti_shim/onednn/kernel_cache.h"
#include "aoti_shim/onednn/kernels.h"
#include "aoti_shim/onednn/sliced_convolution.h"

namespace aoti::shim::onednn {
namespace {

class CachingLibrary final : public Library {
 public:
  CachingLibrary() {
    dnnl_set_verbose(0);                   // It would report its errors on standard output.
    dnnl_set_primitive_cache_capacity(0);  // Ours holds all that is worth keeping.
  }

  std::shared_ptr<const Kernel> Convolution(const Problem& problem, const Window& window) override {
    return cache_.FindOrMake({problem, window, omp_get_max_threads()}, [&] {
      const std::shared_ptr<const Kernel> sliced = MakeSlicedConvolution(problem, window);
      return sliced != nullptr ? sliced : MakeConvolution(problem, window);
    });
  }

 private:
  // Enough for the distinct layers of a few large models. Each reserves about 1 MB of addresses.
  static constexpr size_t kCachedKernels = 192;

  KernelCache cache_{kCachedKernels};
};

}  // namespace
}  // namespace aoti::shim::onednn

aoti::shim::onednn::Library* aoti_onednn_library(int32_t version) {
  if (version != aoti::shim::onednn::kInterfaceVersion) return nullptr;
  // Never destroyed: another thread may be running a model at exit.
  static auto* const library = new aoti::shim::onednn::CachingLibrary;
  return library;
}
