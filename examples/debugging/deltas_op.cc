// The op that model.py defines in Python. With -DIGNORE_STRIDES, it has the bug that
// docs/debugging.md finds.

#include <aoti/op.h>

#include <cstdint>

namespace {

aoti::Tensor Deltas(aoti::Context& context, aoti::TensorView x) {
#ifdef IGNORE_STRIDES
  const int64_t row_stride = x.size(1);
  const int64_t column_stride = 1;
#else
  const int64_t row_stride = x.stride(0);
  const int64_t column_stride = x.stride(1);
#endif
  const int64_t rows = x.size(0);
  const int64_t steps = x.size(1) - 1;
  aoti::Tensor deltas = context.Empty(aoti::DType::kFloat32, {rows, steps});
  float* next = deltas.mutable_data<float>();
  for (int64_t i = 0; i < rows; ++i) {
    const float* row = x.data<float>() + i * row_stride;
    for (int64_t j = 0; j < steps; ++j)
      *next++ = row[(j + 1) * column_stride] - row[j * column_stride];
  }
  return deltas;
}

}  // namespace

AOTI_PLUGIN(demo, ops) { ops.Def<Deltas>("demo::deltas"); }
