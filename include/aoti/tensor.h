/// @file
/// Tensors as DLPack: a view that borrows and a tensor that owns. Needs no library.
#pragma once

#include <aoti/dtype.h>
#include <aoti/error.h>
#include <aoti/span.h>
#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace aoti {

/// Borrows a tensor's memory and its arrays of sizes and strides.
class TensorView {
 public:
  /// `flags` holds DLPACK_FLAG_BITMASK_* bits.
  explicit TensorView(const DLTensor& tensor, uint64_t flags = 0) noexcept
      : managed_{{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}, nullptr, nullptr, flags, tensor} {}

  /// Throws if DLPack's type is not one of PyTorch's.
  DType dtype() const {
    if (const std::optional<DType> dtype = DTypeFromDLPack(dl().dtype)) return *dtype;
    throw Error(ErrorCode::kInvalidArgument, "the tensor's DLPack type is not a PyTorch dtype");
  }
  DLDevice device() const noexcept { return dl().device; }
  size_t rank() const noexcept { return static_cast<size_t>(dl().ndim); }
  Span<int64_t> sizes() const noexcept { return {dl().shape, rank()}; }

  /// In elements. Empty only for a scalar, or for a contiguous tensor from a
  /// producer older than DLPack 1.2; stride() is right for those too.
  Span<int64_t> strides() const noexcept {
    return {dl().strides, dl().strides != nullptr ? rank() : 0};
  }

  /// A negative `dim` counts from the end. Throws if it is out of range.
  int64_t size(int64_t dim) const { return dl().shape[Axis(dim)]; }
  int64_t stride(int64_t dim) const {
    const size_t axis = Axis(dim);
    return dl().strides != nullptr ? dl().strides[axis] : ElementsFrom(axis + 1);
  }

  /// The number of elements.
  int64_t numel() const noexcept { return ElementsFrom(0); }

  bool is_contiguous() const noexcept {
    if (dl().strides == nullptr || numel() == 0) return true;
    int64_t expected = 1;
    for (size_t axis = rank(); axis-- > 0;) {
      if (dl().shape[axis] != 1 && dl().strides[axis] != expected) return false;
      expected *= dl().shape[axis];
    }
    return true;
  }

  bool is_read_only() const noexcept {
    return (managed_.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  }

  /// The first element. The others lie where the strides say.
  const void* raw_data() const noexcept { return FirstElement(); }

  /// As raw_data(), but throws unless T is the tensor's element type.
  template <typename T>
  const T* data() const {
    CheckDType(kDTypeOf<T>);
    return static_cast<const T*>(raw_data());
  }

  /// One element of a host tensor, whatever the strides. Throws if the type or
  /// an index is wrong.
  template <typename T>
  const T& at(Span<int64_t> index) const {
    return data<T>()[OffsetOf(index)];
  }

  /// The view as DLPack, with no deleter.
  const DLManagedTensorVersioned& dlpack() const noexcept { return managed_; }

 protected:
  const DLTensor& dl() const noexcept { return managed_.dl_tensor; }

  void* FirstElement() const noexcept { return static_cast<char*>(dl().data) + dl().byte_offset; }

  void CheckDType(DType expected) const {
    if (dtype() == expected) return;
    throw Error(ErrorCode::kInvalidArgument, "expected a " + std::string(Name(expected)) +
                                                 " tensor, got " + std::string(Name(dtype())));
  }

  int64_t OffsetOf(Span<int64_t> index) const {
    if (index.size() != rank()) {
      throw Error(ErrorCode::kInvalidArgument, "expected " + std::to_string(rank()) +
                                                   " indices, got " + std::to_string(index.size()));
    }
    int64_t offset = 0;
    for (size_t axis = 0; axis < rank(); ++axis) {
      if (index[axis] < 0 || index[axis] >= dl().shape[axis]) {
        throw Error(ErrorCode::kInvalidArgument, "index " + std::to_string(index[axis]) +
                                                     " is out of range for size " +
                                                     std::to_string(dl().shape[axis]));
      }
      offset += index[axis] * stride(static_cast<int64_t>(axis));
    }
    return offset;
  }

 private:
  size_t Axis(int64_t dim) const {
    if (dim < -dl().ndim || dim >= dl().ndim) {
      throw Error(ErrorCode::kInvalidArgument, "dimension " + std::to_string(dim) +
                                                   " is out of range for a tensor of rank " +
                                                   std::to_string(rank()));
    }
    return static_cast<size_t>(dim < 0 ? dim + dl().ndim : dim);
  }

  int64_t ElementsFrom(size_t first_axis) const noexcept {
    int64_t count = 1;
    for (size_t axis = first_axis; axis < rank(); ++axis) count *= dl().shape[axis];
    return count;
  }

  DLManagedTensorVersioned managed_;
};

/// A view through which elements can be written.
class MutableTensorView : public TensorView {
 public:
  using TensorView::TensorView;

  /// These throw if the tensor is read-only.
  void* mutable_raw_data() const {
    if (is_read_only()) throw Error(ErrorCode::kInvalidArgument, "the tensor is read-only");
    return FirstElement();
  }
  template <typename T>
  T* mutable_data() const {
    CheckDType(kDTypeOf<T>);
    return static_cast<T*>(mutable_raw_data());
  }
  template <typename T>
  T& mutable_at(Span<int64_t> index) const {
    return mutable_data<T>()[OffsetOf(index)];
  }
};

/// Owns a DLPack tensor and calls its deleter.
class Tensor : public MutableTensorView {
 public:
  /// Holds nothing, as does a tensor that was moved from.
  Tensor() noexcept : MutableTensorView(DLTensor{}) {}

  /// Takes ownership of `owned`, and holds nothing if that is null.
  explicit Tensor(DLManagedTensorVersioned* owned) noexcept
      : MutableTensorView(owned != nullptr ? owned->dl_tensor : DLTensor{},
                          owned != nullptr ? owned->flags : 0),
        owned_(owned) {}

  Tensor(Tensor&& other) noexcept : Tensor() { *this = std::move(other); }
  Tensor& operator=(Tensor&& other) noexcept {
    const MutableTensorView view = other;
    owned_.reset(other.Release());
    MutableTensorView::operator=(view);
    return *this;
  }
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor() = default;

  /// Allocates an uninitialised, contiguous host tensor.
  static Tensor Empty(DType dtype, Span<int64_t> sizes) {
    auto host = std::make_unique<HostTensor>(dtype, sizes, Span<int64_t>());
    host->Allocate();
    return Tensor(&host.release()->managed);
  }

  /// Wraps host memory, which must outlive the tensor, without copying it. No
  /// strides means contiguous. A pointer to const makes a read-only tensor.
  template <typename T>
  static Tensor Borrow(T* data, Span<int64_t> sizes, Span<int64_t> strides = {}) {
    return Borrow(kDTypeOf<T>, data, sizes, strides);
  }
  /// The same for a type that C++ lacks, such as bfloat16: `dtype` says what `data` holds.
  template <typename T>
  static Tensor Borrow(DType dtype, T* data, Span<int64_t> sizes, Span<int64_t> strides = {}) {
    auto host = std::make_unique<HostTensor>(dtype, sizes, strides);
    host->managed.dl_tensor.data = const_cast<std::remove_const_t<T>*>(data);
    if (std::is_const_v<T>) host->managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    return Tensor(&host.release()->managed);
  }

  /// Whether it holds a tensor.
  explicit operator bool() const noexcept { return owned_ != nullptr; }

  /// Hands the DLPack tensor to the caller, who must call its deleter.
  DLManagedTensorVersioned* Release() noexcept {
    MutableTensorView::operator=(MutableTensorView(DLTensor{}));
    return owned_.release();
  }

 private:
  struct CallDeleter {
    void operator()(DLManagedTensorVersioned* tensor) const noexcept {
      if (tensor->deleter != nullptr) tensor->deleter(tensor);
    }
  };

  // What Empty and Borrow put behind the DLPack struct.
  struct HostTensor {
    static constexpr std::align_val_t kAlignment{64};

    struct FreeAligned {
      void operator()(void* memory) const noexcept { ::operator delete(memory, kAlignment); }
    };

    HostTensor(DType dtype, Span<int64_t> given_sizes, Span<int64_t> given_strides)
        : sizes(given_sizes.ToVector()), strides(sizes.size()) {
      if (!given_strides.empty() && given_strides.size() != sizes.size()) {
        throw Error(ErrorCode::kInvalidArgument, "a tensor needs one stride for each size");
      }
      const auto element_size = static_cast<int64_t>(ElementSize(dtype));
      if (element_size == 0) throw Error(ErrorCode::kInvalidArgument, "unknown dtype");
      int64_t extent = 1;
      bool has_elements = true;
      for (size_t axis = sizes.size(); axis-- > 0;) {
        if (sizes[axis] < 0 || sizes[axis] > INT64_MAX / element_size / extent) {
          throw Error(ErrorCode::kInvalidArgument,
                      "tensor size " + std::to_string(sizes[axis]) + " is negative or too large");
        }
        strides[axis] = given_strides.empty() ? extent : given_strides[axis];
        extent *= std::max<int64_t>(sizes[axis], 1);
        has_elements = has_elements && sizes[axis] > 0;
      }
      nbytes = has_elements ? static_cast<size_t>(extent * element_size) : 0;

      managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
      managed.manager_ctx = this;
      managed.deleter = [](DLManagedTensorVersioned* self) {
        delete static_cast<HostTensor*>(self->manager_ctx);
      };
      managed.dl_tensor = {nullptr,
                           {kDLCPU, 0},
                           static_cast<int32_t>(sizes.size()),
                           ToDLPack(dtype),
                           sizes.data(),
                           strides.data(),
                           0};
    }

    void Allocate() {
      memory.reset(::operator new(nbytes, kAlignment));
      managed.dl_tensor.data = memory.get();
    }

    std::vector<int64_t> sizes;
    std::vector<int64_t> strides;
    size_t nbytes = 0;
    std::unique_ptr<void, FreeAligned> memory;
    DLManagedTensorVersioned managed{};
  };

  std::unique_ptr<DLManagedTensorVersioned, CallDeleter> owned_;
};

}  // namespace aoti
