#include "aoti_shim/cpu/index/index_select.h"

#include <cstddef>
#include <cstring>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/element_bytes.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {

Tensor IndexSelect(const Tensor& self, int64_t dim, const Tensor& index) {
  const int64_t axis = WrapDim(dim, self.rank());
  Require(index.rank() <= 1, "the index must be a vector, got ", index);
  CheckDType(index.dtype(), {DType::kInt32, DType::kInt64});
  const int64_t count = index.numel();
  if (self.rank() == 0) {
    Require(count == 1, "a tensor of rank 0 takes one index, got ", count);
    return Squeeze(IndexSelect(Unsqueeze(self, 0), 0, index), 0);
  }

  const Tensor dense_index = Contiguous(Cast(index, DType::kInt64));
  const IntSpan positions(dense_index.data<int64_t>(), count);
  const int64_t size = self.size(axis);
  for (const int64_t position : positions) {
    Require(position >= 0 && position < size, "index ", position, " is out of range for dimension ",
            dim, " of ", self);
  }

  Dims sizes = self.sizes();
  sizes[axis] = count;
  Tensor result = Tensor::Empty(self.dtype(), sizes);
  if (result.numel() == 0) return result;
  const Tensor source = Contiguous(self);
  const int64_t block = result.stride(axis);
  const int64_t bytes = block * self.element_size();
  const auto copy_blocks = [&](int64_t first, int64_t last) {
    if (block == 1) {
      return VisitElementBytes(source, [&]<typename T> {
        const T* line = source.data<T>() + first / count * size;
        T* const out = result.data<T>();
        for (int64_t to = first, i = first % count; to < last; i = 0, line += size) {
          for (; i < count && to < last; ++i, ++to) out[to] = line[positions[i]];
        }
      });
    }
    for (int64_t to = first; to < last; ++to) {
      const int64_t from = to / count * size + positions[to % count];
      std::memcpy(result.data<std::byte>() + to * bytes, source.data<std::byte>() + from * bytes,
                  bytes);
    }
  };
  ParallelFor(0, result.numel() / block, CeilDiv(kElementGrain, block), copy_blocks);
  return result;
}

}  // namespace aoti::shim::cpu
