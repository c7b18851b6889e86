#include "aoti_shim/core/views.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "aoti_shim/core/copy.h"
#include "base/fail.h"

namespace aoti::shim {
namespace {

constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;

using ComplexAndReal = std::pair<DType, DType>;
constexpr std::array<ComplexAndReal, 3> kComplexParts = {{
    {DType::kComplex32, DType::kFloat16},
    {DType::kComplex64, DType::kFloat32},
    {DType::kComplex128, DType::kFloat64},
}};

Dims InferSizes(const Tensor& self, IntSpan requested) {
  Dims sizes = requested;
  int64_t* inferred = nullptr;
  int64_t known = 1;
  bool valid = true;
  for (int64_t& size : sizes) {
    if (size == -1 && inferred == nullptr) {
      inferred = &size;
    } else {
      valid = valid && size >= 0 && !__builtin_mul_overflow(known, size, &known);
    }
  }
  if (inferred != nullptr && known > 0) *inferred = self.numel() / known;
  if (!valid || (inferred != nullptr && known == 0) || Product(sizes) != self.numel()) {
    Fail(kInvalid, "cannot reshape ", self, " to ", requested);
  }
  return sizes;
}

// The strides that view `self` with `sizes`, if there are any. Each run of
// dimensions that is contiguous within itself can be split and merged freely.
std::optional<Dims> ViewStrides(const Tensor& self, IntSpan sizes) {
  if (self.sizes() == sizes && self.numel() == 0) return Dims(self.strides());
  if (self.rank() == 0 || self.numel() == 0) return DenseStrides(sizes);

  Dims strides(sizes.size());
  size_t unassigned = sizes.size();
  for (int64_t axis = self.rank() - 1; axis >= 0;) {
    const int64_t step = self.stride(axis);
    int64_t run = self.size(axis--);
    while (axis >= 0 && (self.size(axis) == 1 || self.stride(axis) == run * step)) {
      run *= self.size(axis--);
    }
    int64_t covered = 1;
    while (unassigned > 0 && (covered < run || sizes[unassigned - 1] == 1)) {
      strides[--unassigned] = covered * step;
      covered *= sizes[unassigned];
    }
    if (covered != run) return std::nullopt;
  }
  return strides;
}

}  // namespace

Tensor Expand(const Tensor& self, IntSpan sizes) {
  const int64_t added = static_cast<int64_t>(sizes.size()) - self.rank();
  bool valid = added >= 0;
  Dims strides(sizes.size());
  for (int64_t axis = 0; valid && axis < self.rank(); ++axis) {
    const bool kept = self.size(axis) == sizes[added + axis];
    valid = kept || self.size(axis) == 1;
    if (kept) strides[added + axis] = self.stride(axis);
  }
  if (!valid) Fail(kInvalid, "cannot broadcast ", self, " to ", sizes);
  return self.AsStrided(sizes, strides, self.offset());
}

Tensor Permute(const Tensor& self, IntSpan dims) {
  Dims sizes;
  Dims strides;
  uint64_t seen = 0;
  for (const int64_t dim : dims) {
    sizes.push_back(self.size(dim));
    strides.push_back(self.stride(dim));
    const uint64_t bit = uint64_t{1} << WrapDim(dim, self.rank());
    if ((seen & bit) != 0) Fail(kInvalid, "dimension ", dim, " appears twice in ", dims);
    seen |= bit;
  }
  if (dims.size() != self.sizes().size()) Fail(kInvalid, dims, " is not a permutation for ", self);
  return self.AsStrided(sizes, strides, self.offset());
}

Tensor MoveDim(const Tensor& self, int64_t from, int64_t to) {
  Dims order(self.rank());
  std::iota(order.begin(), order.end(), 0);
  order.erase(WrapDim(from, self.rank()));
  order.insert(WrapDim(to, self.rank()), from);
  return Permute(self, order);
}

Tensor Transpose(const Tensor& self, int64_t dim0, int64_t dim1) {
  const int64_t a = WrapDim(dim0, self.rank());
  const int64_t b = WrapDim(dim1, self.rank());
  if (a == b) return self;
  Dims sizes = self.sizes();
  Dims strides = self.strides();
  std::swap(sizes[a], sizes[b]);
  std::swap(strides[a], strides[b]);
  return self.AsStrided(sizes, strides, self.offset());
}

Tensor Narrow(const Tensor& self, int64_t dim, int64_t start, int64_t length) {
  const int64_t size = self.size(dim);
  const int64_t first = start < 0 ? start + size : start;
  if (first < 0 || first > size || length < 0 || length > size - first) {
    Fail(kInvalid, "start ", start, " and length ", length, " exceed dimension ", dim, " of ",
         self);
  }
  return Slice(self, dim, first, first + length, 1);
}

Tensor Slice(const Tensor& self, int64_t dim, std::optional<int64_t> start,
             std::optional<int64_t> end, int64_t step) {
  if (step <= 0) Fail(kInvalid, "a slice's step must be positive, got ", step);
  const int64_t size = self.size(dim);
  const auto clamp = [size](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
  };
  const int64_t first = clamp(start.value_or(0));
  const int64_t length = clamp(end.value_or(size)) - first;
  const int64_t axis = WrapDim(dim, self.rank());
  Dims sizes = self.sizes();
  Dims strides = self.strides();
  sizes[axis] = length > 0 ? (length - 1) / step + 1 : 0;
  // Only a step that selects at most one element can overflow, and then any stride serves.
  if (__builtin_mul_overflow(strides[axis], step, &strides[axis])) strides[axis] = 1;
  return self.AsStrided(sizes, strides, self.offset() + first * self.stride(dim));
}

Tensor Select(const Tensor& self, int64_t dim, int64_t index) {
  if (index < -self.size(dim) || index >= self.size(dim)) {
    Fail(kInvalid, "index ", index, " is out of range for dimension ", dim, " of ", self);
  }
  return Squeeze(Narrow(self, dim, index, 1), dim);
}

Tensor Squeeze(const Tensor& self, int64_t dim) {
  const int64_t axis = WrapDim(dim, self.rank());
  if (self.rank() == 0 || self.size(axis) != 1) return self;
  Dims sizes = self.sizes();
  Dims strides = self.strides();
  sizes.erase(axis);
  strides.erase(axis);
  return self.AsStrided(sizes, strides, self.offset());
}

Tensor Unsqueeze(const Tensor& self, int64_t dim) {
  const int64_t axis = WrapDim(dim, self.rank() + 1);
  Dims sizes = self.sizes();
  Dims strides = self.strides();
  sizes.insert(axis, 1);
  strides.insert(axis, axis < self.rank() ? self.size(axis) * self.stride(axis) : 1);
  return self.AsStrided(sizes, strides, self.offset());
}

Tensor Reshape(const Tensor& self, IntSpan sizes) {
  const Dims resolved = InferSizes(self, sizes);
  if (const std::optional<Dims> strides = ViewStrides(self, resolved)) {
    return self.AsStrided(resolved, *strides, self.offset());
  }
  return Clone(self, MemoryFormat::kContiguous).AsStrided(resolved, DenseStrides(resolved), 0);
}

Tensor View(const Tensor& self, IntSpan sizes) {
  const Dims resolved = InferSizes(self, sizes);
  const std::optional<Dims> strides = ViewStrides(self, resolved);
  if (!strides) {
    Fail(kInvalid, "cannot view ", self, " with strides ", self.strides(), " as ", sizes,
         "; use reshape");
  }
  return self.AsStrided(resolved, *strides, self.offset());
}

Tensor Flatten(const Tensor& self, int64_t start_dim, int64_t end_dim) {
  const int64_t first = WrapDim(start_dim, self.rank());
  const int64_t last = WrapDim(end_dim, self.rank());
  if (first > last) Fail(kInvalid, "start_dim ", start_dim, " comes after end_dim ", end_dim);
  if (self.rank() == 0) return Unsqueeze(self, 0);
  if (first == last) return self;
  Dims sizes = self.sizes();
  for (int64_t axis = last; axis > first; --axis) {
    sizes[first] *= sizes[axis];
    sizes.erase(axis);
  }
  return Reshape(self, sizes);
}

Tensor ViewAsDType(const Tensor& self, DType dtype) {
  const int64_t from = self.element_size();
  const auto to = static_cast<int64_t>(ElementSize(dtype));
  if (from == to) return {self.storage(), dtype, self.sizes(), self.strides(), self.offset()};

  bool valid = self.rank() > 0 && self.stride(-1) == 1;
  const auto rescale = [&](int64_t count) {
    valid = valid && count * from % to == 0;
    return count * from / to;
  };
  Dims sizes = self.sizes();
  Dims strides = self.strides();
  if (valid) sizes.back() = rescale(sizes.back());
  for (int64_t axis = 0; axis + 1 < self.rank(); ++axis) strides[axis] = rescale(strides[axis]);
  const int64_t offset = rescale(self.offset());
  if (!valid) Fail(kInvalid, "cannot view ", self, " with strides ", self.strides(), " as ", dtype);
  return {self.storage(), dtype, sizes, strides, offset};
}

Tensor ViewAsReal(const Tensor& self) {
  const auto* parts = std::ranges::find(kComplexParts, self.dtype(), &ComplexAndReal::first);
  if (parts == kComplexParts.end()) Fail(kInvalid, "expected a complex tensor, got ", self);
  return ViewAsDType(Unsqueeze(self, -1), parts->second);
}

Tensor ViewAsComplex(const Tensor& self) {
  const auto* parts = std::ranges::find(kComplexParts, self.dtype(), &ComplexAndReal::second);
  if (parts == kComplexParts.end() || self.rank() == 0 || self.size(-1) != 2) {
    Fail(kInvalid, "expected a float tensor whose last dimension is 2, got ", self);
  }
  return Squeeze(ViewAsDType(self, parts->first), -1);
}

}  // namespace aoti::shim
