#include <string>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/cpu/random/multinomial.h"
#include "aoti_shim/cuda/layers/multinomial.h"
#include "proxy_executor/aten/family.h"

namespace aoti {
namespace {

// A compiled model passes None for every generator.
struct NoGenerator {};

}  // namespace

template <>
struct OpArgument<NoGenerator> {
  static std::string Type() { return "Generator?"; }
  static NoGenerator From(const AotiValue& /*value*/) { return {}; }
};

namespace proxy {
namespace {

shim::Tensor Multinomial(const shim::Tensor& self, int64_t count, bool replacement,
                         NoGenerator /*generator*/) {
  return (shim::IsGpu(self.device()) ? shim::cuda::Multinomial : cpu::Multinomial)(self, count,
                                                                                   replacement);
}

}  // namespace

AOTI_ATEN_OPS(ops) {
  ops.On(OpDevices::kCpuAndCuda)
      .Def("aten::multinomial", Multinomial,
           "(Tensor self, SymInt num_samples, bool replacement=False, *, Generator? "
           "generator=None) -> Tensor");
}

}  // namespace proxy
}  // namespace aoti
