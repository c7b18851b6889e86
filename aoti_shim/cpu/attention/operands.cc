#include "aoti_shim/cpu/attention/operands.h"

#include "aoti_shim/core/copy.h"
#include "base/fail.h"

namespace aoti::shim::cpu {

DType AttentionType(DType dtype) {
  if (dtype == DType::kFloat32 || dtype == DType::kFloat64) return dtype;
  if (dtype == DType::kBFloat16 || dtype == DType::kFloat16) return DType::kFloat32;
  Fail(ErrorCode::kUnsupported, "expected float32, float64, bfloat16 or float16, got ", dtype);
}

void CheckAttention(const Tensor& query, const Tensor& key, const Tensor& value, double dropout,
                    const Tensor& mask) {
  if (dropout != 0) {
    Fail(ErrorCode::kUnsupported, "expected no dropout, got a probability of ", dropout,
         "; export the model in eval mode");
  }
  const auto fail = [&](const char* expected) {
    Fail(ErrorCode::kInvalidArgument, "expected ", expected, ", got query ", query, ", key ", key,
         " and value ", value);
  };
  if (query.rank() != 4 || key.rank() != 4 || value.rank() != 4) {
    fail("sizes [batch, heads, length, features]");
  }
  if (key.dtype() != query.dtype() || value.dtype() != query.dtype()) fail("one dtype");
  if (key.sizes() != value.sizes()) fail("key and value of equal sizes");
  if (key.size(0) != query.size(0) || key.size(3) != query.size(3)) {
    fail("one batch size and one number of features");
  }
  if (key.size(1) == 0 ? query.size(1) != 0 : query.size(1) % key.size(1) != 0) {
    fail("a number of key heads that divides the number of query heads");
  }
  if (!mask.defined()) return;
  if ((mask.rank() != 2 && mask.rank() != 4) ||
      (mask.dtype() != query.dtype() && mask.dtype() != DType::kFloat32)) {
    Fail(ErrorCode::kInvalidArgument,
         "expected a mask of rank 2 or 4 in float32 or the query's dtype, ", query.dtype(),
         ", got ", mask);
  }
}

bool HasDenseFeatures(const Tensor& tensor) { return tensor.stride(3) == 1 || tensor.size(3) <= 1; }

Tensor WithDenseFeatures(const Tensor& tensor) {
  return HasDenseFeatures(tensor) ? tensor : Contiguous(tensor);
}

}  // namespace aoti::shim::cpu
