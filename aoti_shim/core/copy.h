// Copies, conversions and fills, on any device.
#pragma once

#include <aoti/device.h>

#include "aoti_shim/core/tensor.h"
#include "base/small_float.h"

namespace aoti::shim {

// Copies `source`, broadcast and converted, into `destination`. They may overlap.
void Copy(const Tensor& destination, const Tensor& source);

// An uninitialised tensor with the sizes and device of `self`. kPreserve keeps
// the order of its strides.
Tensor EmptyLike(const Tensor& self, DType dtype, MemoryFormat format = MemoryFormat::kPreserve);

Tensor Clone(const Tensor& self, MemoryFormat format = MemoryFormat::kPreserve);

// A copy with the very strides of `self`, gaps and repeats included.
Tensor CloneWithStrides(const Tensor& self);

// These return `self` if it already is what they ask for, and a copy otherwise.
Tensor Contiguous(const Tensor& self, MemoryFormat format = MemoryFormat::kContiguous);
Tensor Cast(const Tensor& self, DType dtype);

// A host tensor of rank 0.
template <typename T>
Tensor ScalarTensor(T value) {
  Tensor result = Tensor::Empty(kDTypeOf<T>, {});
  *result.data<T>() = value;
  return result;
}

// Sets every element to `value`, converted to the tensor's dtype.
template <typename T>
void Fill(const Tensor& self, T value) {
  Copy(self, Cast(Tensor::Borrow(&value, kDTypeOf<T>, {}, {}), self.dtype()));
}

// Sets every byte of every element to zero.
void Zero(const Tensor& self);

Tensor Zeros(DType dtype, IntSpan sizes, MemoryFormat format = MemoryFormat::kContiguous);

// Converts the only element of `self` to `dtype` and writes it to `value`.
void ReadItem(const Tensor& self, DType dtype, void* value);

template <typename T>
T Item(const Tensor& self) {
  T value{};
  ReadItem(self, kDTypeOf<T>, &value);
  return value;
}

}  // namespace aoti::shim
