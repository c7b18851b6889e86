#include "aoti_shim/cuda/layers/multinomial.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/random/multinomial.h"
#include "aoti_shim/cpu/random/random.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/cuda/fault.h"
#include "aoti_shim/cuda/rows.h"

namespace aoti::shim::cuda {

Tensor Multinomial(const Tensor& weights, int64_t count, bool replacement) {
  cpu::CheckMultinomial(weights, count, replacement);
  const DeviceGuard guard(CommonDevice({&weights}));
  Dims sizes = weights.sizes();
  sizes.back() = count;
  Tensor out = NewBeside(weights, DType::kInt64, sizes);
  if (out.numel() == 0) return out;
  if (!replacement && count > 1) {  // Each draw depends on those before it.
    const Tensor on_host = Tensor::Empty(weights.dtype(), weights.sizes());
    Copy(on_host, weights);
    Copy(out, cpu::Multinomial(on_host, count, replacement));
    return out;
  }
  const Tensor wide = Contiguous(Cast(weights, DType::kFloat64));
  const Tensor sums = Cumsum(wide, -1, std::nullopt);
  const Tensor draws = NewBeside(weights, DType::kFloat64, sizes);
  Copy(draws, cpu::FillUniform(Tensor::Empty(DType::kFloat64, sizes), 0, 1));
  const Fault fault(weights.device());
  guard.library().Enqueue(DrawJob{out.numel() / count, weights.size(-1), count, wide.data<double>(),
                                  sums.data<double>(), draws.data<double>(), out.data<int64_t>(),
                                  fault.get()});
  cpu::Require(!fault.IsSet(), "expected probabilities that are finite, at least 0, and not all 0");
  return out;
}

}  // namespace aoti::shim::cuda
