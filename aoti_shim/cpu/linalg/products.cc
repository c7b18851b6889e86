#include "aoti_shim/cpu/linalg/products.h"

#include <cstdint>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cpu/linalg/matrices.h"

namespace aoti::shim::cpu {
namespace {

using matrices::BatchSizes;

// Broadcasts to `batch`, and merges that into one dimension.
Tensor AsBatch(const Tensor& matrices, IntSpan batch) {
  Dims sizes = batch;
  sizes.push_back(matrices.size(-2));
  sizes.push_back(matrices.size(-1));
  return Reshape(Expand(matrices, sizes), {Product(batch), matrices.size(-2), matrices.size(-1)});
}

}  // namespace

Tensor Matmul(const Tensor& self, const Tensor& other) {
  Require(self.rank() > 0 && other.rank() > 0 && self.dtype() == other.dtype() &&
              self.size(-1) == other.size(other.rank() == 1 ? 0 : -2),
          "cannot multiply ", self, " by ", other, ": their dtypes and inner sizes must agree");
  const Tensor a = self.rank() == 1 ? Unsqueeze(self, 0) : self;
  const Tensor b = other.rank() == 1 ? Unsqueeze(other, 1) : other;
  const Dims batch = BroadcastSizes(BatchSizes(a), BatchSizes(b));
  const int64_t m = a.size(-2);
  const int64_t n = b.size(-1);

  Dims sizes = batch;
  if (self.rank() > 1) sizes.push_back(m);
  if (other.rank() > 1) sizes.push_back(n);
  Tensor result = Tensor::Empty(a.dtype(), sizes);
  if (b.rank() == 2) {
    // One tall product is faster than a batch that shares its right side.
    const int64_t rows = Product(batch) * m;
    MmOut(View(result, {rows, n}), Reshape(a, {rows, a.size(-1)}), b);
  } else {
    BmmOut(View(result, {Product(batch), m, n}), AsBatch(a, batch), AsBatch(b, batch));
  }
  return result;
}

}  // namespace aoti::shim::cpu
