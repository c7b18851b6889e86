// A matrix::scale that ends the process when it is given the factor 3.

#include <aoti/op.h>

#include <algorithm>
#include <cstdlib>

AOTI_PLUGIN(crashing, ops) {
  ops.Def("matrix::scale", [](aoti::Context& context, aoti::TensorView x, double factor) {
    if (factor == 3) std::abort();
    aoti::Tensor result = context.EmptyLike(x);
    std::transform(x.data<float>(), x.data<float>() + x.numel(), result.mutable_data<float>(),
                   [factor](float value) { return value * static_cast<float>(factor); });
    return result;
  });
}
