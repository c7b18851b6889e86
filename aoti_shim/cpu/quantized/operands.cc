#include "aoti_shim/cpu/quantized/operands.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {

void CheckMultipliable(const Tensor& a, const Tensor& b) {
  Require(a.rank() == 2 && b.rank() == 2 && a.size(1) == b.size(0),
          "expected matrices of sizes [m, k] and [k, n], got ", a, " and ", b);
}

Tensor ToFloats(const Tensor& self) {
  return self.dtype() == DType::kFloat32 ? Contiguous(self) : CopyToFloats(self);
}

Tensor CopyToFloats(const Tensor& self) {
  Tensor floats = Tensor::Empty(DType::kFloat32, self.sizes());
  Copy(floats, self);
  return floats;
}

void ForEachRow(const Tensor& floats, FunctionRef<void(int64_t, float*)> body) {
  if (floats.numel() == 0) return;
  const int64_t cols = floats.size(-1);
  ParallelFor(0, floats.numel() / cols, CeilDiv(kElementGrain, cols),
              [&](int64_t first, int64_t last) {
                for (int64_t i = first; i < last; ++i) body(i, floats.data<float>() + i * cols);
              });
}

}  // namespace aoti::shim::cpu
