#include "aoti_shim/cpu/index/mask.h"

#include <algorithm>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/advanced_index.h"
#include "aoti_shim/cpu/index/element_bytes.h"
#include "aoti_shim/cpu/index/selection.h"
#include "aoti_shim/cuda/selection.h"

namespace aoti::shim::cpu {
namespace {

// Masks are read as bytes, since one from outside may hold other values than 0 and 1.
int64_t CountTrue(const Tensor& mask) {
  int64_t count = 0;
  const auto count_row = [&](const Row& row) {
    constexpr int64_t kBlock = 128;  // A loop of a known length becomes vector code.
    int64_t in_row = 0;
    int64_t i = 0;
    const uint8_t* const bytes = &row.At<uint8_t>(0, 0);
    for (; i + kBlock <= row.count && &row.At<uint8_t>(0, 1) == bytes + 1; i += kBlock) {
      uint8_t in_block = 0;
      for (int64_t k = 0; k < kBlock; ++k) in_block += bytes[i + k] != 0 ? 1 : 0;
      in_row += in_block;
    }
    for (; i < row.count; ++i) in_row += row.At<uint8_t>(0, i) != 0 ? 1 : 0;
    count += in_row;
  };
  ForEachRow({&mask}, kInOrder, count_row);
  return count;
}

Tensor BroadcastMask(const Tensor& mask, const Tensor& self) {
  Require(mask.dtype() == DType::kBool, "the mask must be bool, got ", mask);
  return Expand(mask, BroadcastSizes(self.sizes(), mask.sizes()));
}

}  // namespace

Tensor Nonzero(const Tensor& self) {
  if (IsGpu(self.device())) return cuda::Nonzero(self);
  const Tensor mask = Contiguous(Cast(self, DType::kBool));
  const int64_t count = CountTrue(mask);
  const int64_t rank = self.rank();
  Tensor result = Tensor::EmptyStrided(DType::kInt64, {count, rank}, {1, count});
  if (result.numel() == 0) return result;

  const int64_t last = rank - 1;
  const int64_t width = self.size(last);
  const uint8_t* row = mask.data<uint8_t>();
  auto* columns = result.data<int64_t>();
  int64_t* last_column = columns + last * count;
  Dims outer(last);  // The row's coordinates.
  for (int64_t found = 0; found < count; row += width) {
    const int64_t first = found;
    // Stores every position and keeps the true ones, which spares an unpredictable branch.
    for (int64_t i = 0; i < width && found < count; ++i) {
      last_column[found] = i;
      found += row[i] != 0 ? 1 : 0;
    }
    for (int64_t axis = 0; axis < last; ++axis) {
      std::fill_n(columns + axis * count + first, found - first, outer[axis]);
    }
    for (int64_t axis = last - 1; axis >= 0; --axis) {
      if (++outer[axis] < self.size(axis)) break;
      outer[axis] = 0;
    }
  }
  return result;
}

Tensor NonzeroStatic(const Tensor& self, int64_t size, int64_t fill_value) {
  Require(size >= 0, "size must not be negative, got ", size);
  const Tensor found = Nonzero(self);
  const int64_t kept = std::min(size, found.size(0));
  Tensor result = Tensor::Empty(DType::kInt64, {size, self.rank()});
  if (result.numel() == 0) return result;
  Fill(result, fill_value);
  Copy(Narrow(result, 0, 0, kept), Narrow(found, 0, 0, kept));
  return result;
}

Tensor MaskedSelect(const Tensor& self, const Tensor& mask) {
  const Tensor flags = BroadcastMask(mask, self);
  const Tensor source = Expand(self, flags.sizes());
  if (IsGpu(self.device()) || IsGpu(mask.device()))
    return Index(Unsqueeze(source, 0), {Unsqueeze(flags, 0)});
  Tensor result = Tensor::Empty(self.dtype(), {CountTrue(flags)});
  VisitElementBytes(self, [&]<typename T> {
    T* next = result.data<T>();
    const auto take = [&](const T& element, uint8_t flag) {
      if (flag != 0) *next++ = element;
    };
    ForEachElement<T, uint8_t>({&source, &flags}, take, kInOrder);
  });
  return result;
}

Tensor MaskedScatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  CheckSameDType(self, source);
  const Tensor flags = BroadcastMask(mask, self);
  const int64_t count = CountTrue(flags);
  Require(count <= source.numel(), "the mask selects ", count, " elements, but the source is only ",
          source);
  const Tensor values = Contiguous(source);
  Tensor result = Clone(Expand(self, flags.sizes()), MemoryFormat::kContiguous);
  VisitElementBytes(self, [&]<typename T> {
    const T* next = values.data<T>();
    const auto place = [&](T& element, uint8_t flag) {
      if (flag != 0) element = *next++;
    };
    ForEachElement<T, uint8_t>({&result, &flags}, place, kInOrder);
  });
  return result;
}

Tensor MaskedScatterBackward(const Tensor& grad, const Tensor& mask, IntSpan sizes) {
  const Tensor used = MaskedSelect(grad, mask);
  Tensor result = Zeros(grad.dtype(), sizes);
  Require(used.numel() <= result.numel(), "a source of sizes ", sizes, " cannot fill ",
          used.numel(), " places");
  Copy(result.AsStrided(used.sizes(), {1}, 0), used);
  return result;
}

}  // namespace aoti::shim::cpu
