#pragma once

#include <aoti/device.h>
#include <aoti/dtype.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "aoti_shim/core/dims.h"
#include "aoti_shim/core/geometry.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/core/storage.h"

namespace aoti::shim {

// A strided view of a Storage. Copying a Tensor shares the elements, and `const`
// protects only the view, as with a pointer. Strides are in elements, and never
// negative outside a function that makes such a view for ForEachRow.
class Tensor : public PoolAllocated {
 public:
  // An undefined tensor, which stands for an absent optional argument.
  Tensor() = default;
  // Views `storage` from element `offset`. Does not check the storage's bounds.
  Tensor(Storage storage, DType dtype, IntSpan sizes, IntSpan strides, int64_t offset = 0);

  // These allocate uninitialised memory.
  static Tensor Empty(DType dtype, IntSpan sizes, MemoryFormat format = MemoryFormat::kContiguous,
                      Device device = {});
  static Tensor EmptyStrided(DType dtype, IntSpan sizes, IntSpan strides, Device device = {});

  // Views memory that the caller keeps alive.
  static Tensor Borrow(void* data, DType dtype, IntSpan sizes, IntSpan strides, Device device = {});

  bool defined() const { return static_cast<bool>(storage_); }
  // Lets go of the elements, leaving the tensor undefined.
  void Reset() noexcept { storage_ = {}; }
  // Views `other` in the same way, and leaves its own storage there.
  void SwapStorage(Storage& other) noexcept { storage_.Swap(other); }

  const Storage& storage() const { return storage_; }
  DType dtype() const { return dtype_; }
  int64_t element_size() const { return element_size_; }
  Device device() const { return storage_.device(); }

  int64_t rank() const { return static_cast<int64_t>(sizes_.size()); }
  IntSpan sizes() const { return sizes_; }
  IntSpan strides() const { return strides_; }
  // A negative `dim` counts from the end. Throws if it is out of range.
  int64_t size(int64_t dim) const { return sizes_[Axis(dim)]; }
  int64_t stride(int64_t dim) const { return strides_[Axis(dim)]; }
  int64_t offset() const { return offset_; }
  int64_t numel() const { return Product(sizes_); }

  bool is_contiguous(MemoryFormat format = MemoryFormat::kContiguous) const {
    return IsContiguous(sizes_, strides_, format);
  }
  bool is_dense() const { return IsDense(sizes_, strides_); }
  MemoryFormat suggest_memory_format() const { return SuggestMemoryFormat(sizes_, strides_); }
  // Whether the elements provably never change; see Storage::Derived.
  bool is_constant() const { return storage_.kind() == StorageKind::kConstantWeight; }

  // The first element. The caller has checked that T is the element type.
  template <typename T = void>
  T* data() const {
    return reinterpret_cast<T*>(storage_.data() + offset_ * element_size_);
  }

  // Another view of the same storage; `offset` counts from the storage's start.
  Tensor AsStrided(IntSpan sizes, IntSpan strides, int64_t offset) const {
    return {storage_, dtype_, sizes, strides, offset};
  }

  // Throws if this is a constant weight or has repeated elements. Every
  // operator calls it on a tensor that it is given to write to.
  void CheckWritable() const;
  // Throws if an element lies outside the storage.
  void CheckInBounds() const;

 private:
  size_t Axis(int64_t dim) const {
    const auto axis = static_cast<size_t>(dim < 0 ? dim + rank() : dim);
    if (axis >= sizes_.size()) FailOnDim(dim);
    return axis;
  }
  [[noreturn]] void FailOnDim(int64_t dim) const;

  Storage storage_;
  Dims sizes_;
  Dims strides_;
  int64_t offset_ = 0;
  DType dtype_ = DType::kFloat32;
  int32_t element_size_ = sizeof(float);
};

// Appends "float32[2, 3]".
void Append(std::string& out, const Tensor& tensor);

// Throws kUnsupported unless `code` is an AotiDType.
DType ToDType(int32_t code);

// Whether the ranges of memory that two tensors span intersect.
bool MayOverlap(const Tensor& a, const Tensor& b);

// A key for Storage::Derived that tells apart the views of one storage. It allocates nothing.
class ViewKey {
 public:
  // `options`, at most 8, are whatever else the derived data depends on.
  ViewKey(const Tensor& view, IntSpan options);

  IntSpan get() const { return {values_.data(), size_}; }

 private:
  std::array<int64_t, 3 + 2 * kMaxRank + 8> values_;
  size_t size_ = 0;
};

}  // namespace aoti::shim
