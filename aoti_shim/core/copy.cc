#include "aoti_shim/core/copy.h"

#include <complex>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/views.h"
#include "base/fail.h"

namespace aoti::shim {

void Copy(const Tensor& destination, const Tensor& source) {
  destination.CheckWritable();
  const Tensor expanded = Expand(source, destination.sizes());
  if (destination.numel() == 0) return;
  if (MayOverlap(destination, source)) {
    const bool same_view = destination.data() == source.data() &&
                           destination.dtype() == source.dtype() &&
                           destination.strides() == expanded.strides();
    if (!same_view) Copy(destination, Clone(source));
    return;
  }
  // What is repeated is converted once.
  const bool converts_first = source.dtype() != destination.dtype() &&
                              source.device().type == DeviceType::kCpu &&
                              source.numel() * 4 <= destination.numel();
  CopyElements(destination, converts_first
                                ? Expand(Cast(source, destination.dtype()), destination.sizes())
                                : expanded);
}

Tensor EmptyLike(const Tensor& self, DType dtype, MemoryFormat format) {
  if (format != MemoryFormat::kPreserve) {
    return Tensor::Empty(dtype, self.sizes(), format, self.device());
  }
  const Dims strides =
      self.is_dense() ? Dims(self.strides()) : DenseStridesLike(self.sizes(), self.strides());
  return Tensor::EmptyStrided(dtype, self.sizes(), strides, self.device());
}

Tensor Clone(const Tensor& self, MemoryFormat format) {
  Tensor result = EmptyLike(self, self.dtype(), format);
  Copy(result, self);
  return result;
}

Tensor CloneWithStrides(const Tensor& self) {
  const int64_t span =
      SpannedBytes(self.sizes(), self.strides(), self.element_size()) / self.element_size();
  return Clone(self.AsStrided({span}, {1}, self.offset()))
      .AsStrided(self.sizes(), self.strides(), 0);
}

Tensor Contiguous(const Tensor& self, MemoryFormat format) {
  return self.is_contiguous(format) ? self : Clone(self, format);
}

Tensor Cast(const Tensor& self, DType dtype) {
  if (self.dtype() == dtype) return self;
  Tensor result = EmptyLike(self, dtype);
  Copy(result, self);
  return result;
}

void Zero(const Tensor& self) {
  std::complex<double> widest_zero;
  Copy(self, Tensor::Borrow(&widest_zero, self.dtype(), {}, {}));
}

Tensor Zeros(DType dtype, IntSpan sizes, MemoryFormat format) {
  Tensor result = Tensor::Empty(dtype, sizes, format);
  Zero(result);
  return result;
}

void ReadItem(const Tensor& self, DType dtype, void* value) {
  if (self.numel() != 1) {
    Fail(ErrorCode::kInvalidArgument, "expected a tensor with one element, got ", self);
  }
  Copy(Tensor::Borrow(value, dtype, {}, {}), self.AsStrided({}, {}, self.offset()));
}

}  // namespace aoti::shim
