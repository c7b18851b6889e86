#include "aoti_shim/core/tensor.h"

#include <utility>

#include "aoti_shim/core/device_backend.h"
#include "base/fail.h"

namespace aoti::shim {
namespace {

size_t BytesFor(DType dtype, IntSpan sizes, IntSpan strides) {
  return SpannedBytes(sizes, strides, static_cast<int64_t>(ElementSize(dtype)));
}

}  // namespace

Tensor::Tensor(Storage storage, DType dtype, IntSpan sizes, IntSpan strides, int64_t offset)
    : storage_(std::move(storage)),
      sizes_(sizes),
      strides_(strides),
      offset_(offset),
      dtype_(dtype),
      element_size_(static_cast<int32_t>(ElementSize(dtype))) {}

Tensor Tensor::Empty(DType dtype, IntSpan sizes, MemoryFormat format, Device device) {
  return EmptyStrided(dtype, sizes, DenseStrides(sizes, format), device);
}

Tensor Tensor::EmptyStrided(DType dtype, IntSpan sizes, IntSpan strides, Device device) {
  const size_t nbytes = BytesFor(dtype, sizes, strides);
  return {BackendFor(device.type).Allocate(nbytes, device.index), dtype, sizes, strides};
}

Tensor Tensor::Borrow(void* data, DType dtype, IntSpan sizes, IntSpan strides, Device device) {
  const size_t nbytes = BytesFor(dtype, sizes, strides);
  return {Storage(data, nbytes, device, StorageKind::kBorrowed), dtype, sizes, strides};
}

void Tensor::CheckWritable() const {
  if (is_constant()) {
    Fail(ErrorCode::kInvalidArgument, "cannot write to ", *this,
         ": it is a weight that the model was compiled never to change");
  }
  if (HasRepeatedElements(sizes_, strides_)) {
    Fail(ErrorCode::kInvalidArgument, "cannot write to ", *this, " with strides ", strides_,
         ": several of its elements share one address");
  }
}

void Tensor::CheckInBounds() const {
  const size_t span = BytesFor(dtype_, sizes_, strides_);
  if (span == 0) return;
  if (offset_ < 0 || span > storage_.nbytes() ||
      std::cmp_greater(offset_, (storage_.nbytes() - span) / element_size_)) {
    Fail(ErrorCode::kInvalidArgument, *this, " with strides ", strides_, " at offset ", offset_,
         " does not fit its storage of ", storage_.nbytes(), " bytes");
  }
}

void Tensor::FailOnDim(int64_t dim) const {
  Fail(ErrorCode::kInvalidArgument, "dimension ", dim, " is out of range for ", *this);
}

void Append(std::string& out, const Tensor& tensor) {
  out += tensor.defined() ? Concat(tensor.dtype(), tensor.sizes()) : "an undefined tensor";
}

DType ToDType(int32_t code) {
  const auto dtype = static_cast<DType>(code);
  if (FindDType(dtype) == nullptr) Fail(ErrorCode::kUnsupported, "unknown dtype number ", code);
  return dtype;
}

bool MayOverlap(const Tensor& a, const Tensor& b) {
  const auto end_of = [](const Tensor& tensor) {
    return reinterpret_cast<uintptr_t>(tensor.data()) +
           BytesFor(tensor.dtype(), tensor.sizes(), tensor.strides());
  };
  return reinterpret_cast<uintptr_t>(a.data()) < end_of(b) &&
         reinterpret_cast<uintptr_t>(b.data()) < end_of(a);
}

ViewKey::ViewKey(const Tensor& view, IntSpan options) {
  const std::array start = {static_cast<int64_t>(view.dtype()), view.offset(), view.rank()};
  for (const IntSpan part : {IntSpan(start), view.sizes(), view.strides(), options}) {
    for (const int64_t value : part) values_.at(size_++) = value;
  }
}

}  // namespace aoti::shim
