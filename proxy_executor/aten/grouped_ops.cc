#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/cpu/grouped/grouped_mm.h"
#include "aoti_shim/cuda/layers/products.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

shim::Tensor ApplyExperts(const shim::Tensor& tokens, const shim::Tensor& experts,
                          const shim::Tensor& ends) {
  if (!shim::IsGpu(tokens.device()) && !shim::IsGpu(experts.device()))
    return cpu::ApplyExperts(tokens, experts, ends);
  return shim::cuda::GroupedMm(tokens, experts, ends, {}, std::nullopt);
}

}  // namespace

AOTI_ATEN_OPS(ops) {
  // Not PyTorch's, but transformers puts it in every mixture of experts that is not bfloat16.
  ops.On(OpDevices::kCpuAndCuda)
      .Def("transformers::grouped_mm_fallback", ApplyExperts,
           "(Tensor input, Tensor weight, Tensor offs) -> Tensor");
}

}  // namespace aoti::proxy
