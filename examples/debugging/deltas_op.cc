// The op that model.py defines in Python. With -DIGNORE_STRIDES, it has the bug that
// docs/debugging.md finds.

#include <aoti/op.h>

#include <cstdint>

namespace {

float Element(const aoti::TensorView& x, int64_t row, int64_t column) {
#ifdef IGNORE_STRIDES
  return x.data<float>()[row * x.size(1) + column];
#else
  return x.data<float>()[row * x.stride(0) + column * x.stride(1)];
#endif
}

aoti::Tensor Deltas(aoti::Context& context, aoti::TensorView x) {
  const int64_t rows = x.size(0);
  const int64_t steps = x.size(1) - 1;
  aoti::Tensor deltas = context.Empty(aoti::DType::kFloat32, {rows, steps});
  float* next = deltas.mutable_data<float>();
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < steps; ++j) *next++ = Element(x, i, j + 1) - Element(x, i, j);
  }
  return deltas;
}

}  // namespace

AOTI_PLUGIN(demo, ops) { ops.Def<Deltas>("demo::deltas"); }
