#include "aoti_shim/cpu/index/scatter.h"

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/selection.h"
#include "aoti_shim/cpu/pointwise/map.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kNoAxis = -1;

// The corner of `tensor` that `index` covers, with stride 0 along `indexed_axis`, where the index
// may be the longer.
Tensor CornerUnder(const Tensor& index, const Tensor& tensor, int64_t indexed_axis) {
  Require(index.rank() == tensor.rank(), "the index ", index, " must have the rank of ", tensor);
  Dims strides = tensor.strides();
  for (int64_t axis = 0; axis < index.rank(); ++axis) {
    if (axis == indexed_axis) {
      strides[axis] = 0;
    } else {
      Require(index.size(axis) <= tensor.size(axis), "the index ", index, " is larger than ",
              tensor, " in dimension ", axis);
    }
  }
  return tensor.AsStrided(index.sizes(), strides, tensor.offset());
}

// Both tensors have at least one dimension.
Selection SelectAlong(const Tensor& self, int64_t axis, const Tensor& index,
                      NegativeIndex negative = NegativeIndex::kIsError) {
  return {CornerUnder(index, self, axis),
          Expand(OffsetsAlong(self, axis, index, negative), index.sizes())};
}

void ScatterWith(Combine combine, const Tensor& out, const Tensor& self, int64_t dim,
                 const Tensor& index, const Tensor& src, bool include_self) {
  const int64_t axis = WrapDim(dim, self.rank());
  CheckSameDType(out, self);
  CheckSameDType(self, src);
  WriteOut(out, self);
  if (index.numel() == 0) return;
  const Tensor positions = AtLeastVector(index);
  UpdateSelected(
      AtLeastVector(out),
      [&](const Tensor& target) { return SelectAlong(target, axis, positions); },
      CornerUnder(positions, AtLeastVector(src), kNoAxis), combine, include_self);
}

// A vector of slices along `dim` of `self`, as an index with an entry for each of their elements.
Tensor SliceIndex(const Tensor& self, int64_t dim, const Tensor& index) {
  Require(index.rank() <= 1, "the index must be a vector, got ", index);
  const int64_t axis = WrapDim(dim, self.rank());
  Dims sizes = AtLeastVector(self).sizes();
  Dims strides(sizes.size());
  sizes[axis] = index.numel();
  strides[axis] = AtLeastVector(index).stride(0);
  return index.AsStrided(sizes, strides, index.offset());
}

Tensor UpdateSlices(Combine combine, const Tensor& self, int64_t dim, const Tensor& index,
                    const Tensor& source, bool include_self) {
  const Tensor positions = SliceIndex(self, dim, index);
  Require(AtLeastVector(source).sizes() == positions.sizes(), "the source must have sizes ",
          positions.sizes(), ", got ", source);
  Tensor result = EmptyLike(self, self.dtype(), MemoryFormat::kContiguous);
  ScatterWith(combine, result, self, dim, positions, source, include_self);
  return result;
}

Tensor Scaled(const Tensor& source, Number alpha) {
  CheckDType(source.dtype(), kNumbers | kBools);
  const Tensor factor = alpha.ToTensor(source.dtype());
  if (Item<double>(factor) == 1) return source;
  const Tensor scaled = EmptyLike(source, ComputeType(source.dtype()));
  Copy(scaled, source);
  VisitNumber(scaled.dtype(), [&]<typename T> {
    using W = Wrapping<T>;
    const auto scale = static_cast<W>(Item<T>(factor));
    ForEachElement<W>({&scaled}, [scale](W& x) { x *= scale; });
  });
  return Cast(scaled, source.dtype());
}

}  // namespace

Tensor Gather(const Tensor& self, int64_t dim, const Tensor& index) {
  const int64_t axis = WrapDim(dim, self.rank());
  Tensor result = Tensor::Empty(self.dtype(), index.sizes());
  if (index.numel() == 0) return result;
  ReadSelected(AtLeastVector(result), SelectAlong(AtLeastVector(self), axis, AtLeastVector(index)));
  return result;
}

void ScatterOut(const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
                const Tensor& src) {
  ScatterWith(Combine::kReplace, out, self, dim, index, src, true);
}

void ScatterValueOut(const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
                     Number value) {
  ScatterOut(out, self, dim, index, ScatterSource(self, index, value));
}

void ScatterReduceOut(const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
                      const Tensor& src, std::string_view reduce, bool include_self) {
  ScatterWith(ParseCombine(reduce), out, self, dim, index, src, include_self);
}

Tensor ScatterSource(const Tensor& self, const Tensor& index, Number value) {
  return Expand(value.ToTensor(self.dtype()), index.sizes());
}

Tensor IndexCopy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  return UpdateSlices(Combine::kReplace, self, dim, index, source, true);
}

Tensor IndexAdd(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                Number alpha) {
  return UpdateSlices(Combine::kSum, self, dim, index, Scaled(source, alpha), true);
}

Tensor IndexReduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                   std::string_view reduce, bool include_self) {
  return UpdateSlices(ParseCombine(reduce), self, dim, index, source, include_self);
}

Tensor IndexFill(const Tensor& self, int64_t dim, const Tensor& index, Number value) {
  return IndexFillInPlace(Clone(self), dim, index, value);
}

Tensor IndexFillInPlace(const Tensor& self, int64_t dim, const Tensor& index, Number value) {
  return IndexFillInPlaceFrom(self, dim, index, value.ToTensor(self.dtype()));
}

Tensor IndexFillInPlaceFrom(const Tensor& self, int64_t dim, const Tensor& index,
                            const Tensor& value) {
  Require(value.rank() == 0, "the value must have rank 0, got ", value);
  const Tensor positions = SliceIndex(self, dim, index);
  const auto select = [&](const Tensor& target) {
    return SelectAlong(target, WrapDim(dim, self.rank()), positions, NegativeIndex::kCountsFromEnd);
  };
  UpdateSelected(AtLeastVector(self), select, Cast(value, self.dtype()));
  return self;
}

}  // namespace aoti::shim::cpu
