// The trivial op whose call `./dev bench proxy` times. libtorch_peer.cc has its twin.

#include <aoti/op.h>

#include <algorithm>
#include <stdexcept>

namespace {

aoti::Tensor Shift(aoti::Context& context, const aoti::TensorView& x, double amount) {
  if (!x.is_contiguous()) throw std::invalid_argument("expected a contiguous tensor");
  aoti::Tensor result = context.EmptyLike(x);
  const auto* values = x.data<float>();
  std::transform(values, values + x.numel(), result.mutable_data<float>(),
                 [amount](float value) { return value + static_cast<float>(amount); });
  return result;
}

}  // namespace

AOTI_PLUGIN(chain, ops) { ops.Def<Shift>("chain::shift"); }
