#include "aoti_shim/cpu/index/advanced_index.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/mask.h"
#include "aoti_shim/cpu/index/selection.h"
#include "aoti_shim/cpu/pointwise/map.h"

namespace aoti::shim::cpu {
namespace {

// Indices, arranged as NumPy's rules say: they broadcast together, and their shape takes the
// place of the indexed axes if those are adjacent, and comes first otherwise.
class Indexer {
 public:
  Indexer(const Tensor& self, Span<Tensor> indices) {
    indices_.reserve(indices.size());
    int64_t axis = 0;
    for (const Tensor& index : indices) {
      const bool is_mask =
          index.defined() && (index.dtype() == DType::kBool || index.dtype() == DType::kUInt8);
      const int64_t width = is_mask ? index.rank() : 1;
      Require(axis + width <= self.rank(), "too many indices for ", self);
      if (is_mask) {
        AddMask(self, axis, index);
      } else if (index.defined()) {
        Add(axis, index);
      }
      axis += width;
    }
    Require(!axes_.empty(), "at least one index must be given");
    if (std::cmp_equal(axes_.back() - axes_[0] + 1, axes_.size())) position_ = axes_[0];
    trailing_axes_ = self.rank() - static_cast<int64_t>(axes_.size()) - position_;
  }

  Selection Apply(const Tensor& self) const {
    Tensor offsets;
    for (size_t i = 0; i < axes_.size(); ++i) {
      const Tensor part = OffsetsAlong(self, axes_[i], indices_[i], NegativeIndex::kCountsFromEnd);
      offsets = i == 0 ? part : AddOffsets(offsets, part);
    }
    Dims sizes = self.sizes();
    Dims strides = self.strides();
    for (size_t i = axes_.size(); i-- > 0;) {
      sizes.erase(axes_[i]);
      strides.erase(axes_[i]);
    }
    for (size_t i = 0; i < shape_.size(); ++i) {
      sizes.insert(position_ + i, shape_[i]);
      strides.insert(position_ + i, 0);
    }
    return {self.AsStrided(sizes, strides, self.offset()), Spread(offsets, sizes)};
  }

  // The result's strides follow the indexed tensor's, and then those of the indices.
  Tensor EmptyResult(const Selection& selection) const {
    const Tensor& base = selection.base;
    std::vector<Tensor> spread;
    spread.reserve(indices_.size());
    std::vector<const Tensor*> operands = {&base};
    operands.reserve(indices_.size() + 1);
    for (const Tensor& index : indices_) {
      operands.push_back(&spread.emplace_back(Spread(index, base.sizes())));
    }
    Tensor result = EmptyPointwise(base.dtype(), operands);
    if (!IsGpu(base.device())) return result;
    return Tensor::EmptyStrided(base.dtype(), result.sizes(), result.strides(), base.device());
  }

 private:
  void Add(int64_t axis, const Tensor& index) {
    shape_ = BroadcastSizes(shape_, index.sizes());
    axes_.push_back(axis);
    indices_.push_back(index);
  }

  void AddMask(const Tensor& self, int64_t axis, const Tensor& mask) {
    Require(mask.rank() > 0 && mask.sizes() == IntSpan(self.sizes().data() + axis, mask.rank()),
            "the mask ", mask, " does not match ", self, " from dimension ", axis);
    const Tensor coordinates = Nonzero(mask);
    for (int64_t i = 0; i < mask.rank(); ++i) Add(axis + i, Select(coordinates, 1, i));
  }

  // Broadcasts something that is shaped like an index to the result's sizes.
  Tensor Spread(Tensor index, IntSpan sizes) const {
    for (int64_t i = 0; i < trailing_axes_; ++i) index = Unsqueeze(index, -1);
    return Expand(index, sizes);
  }

  Dims axes_;                    // The indexed axes, ascending.
  std::vector<Tensor> indices_;  // Integers for each of them.
  Dims shape_;                   // What the indices broadcast to.
  int64_t position_ = 0;         // Where that shape begins in the result.
  int64_t trailing_axes_ = 0;    // How many axes follow it.
};

}  // namespace

Tensor Index(const Tensor& self, Span<Tensor> indices) {
  const Indexer indexer(self, indices);
  const Selection selection = indexer.Apply(self);
  Tensor result = indexer.EmptyResult(selection);
  ReadSelected(result, selection);
  return result;
}

Tensor IndexPut(const Tensor& self, Span<Tensor> indices, const Tensor& values, bool accumulate) {
  Tensor result = EmptyLike(self, self.dtype());
  IndexPutOut(result, self, indices, values, accumulate);
  return result;
}

void IndexPutOut(const Tensor& out, const Tensor& self, Span<Tensor> indices, const Tensor& values,
                 bool accumulate) {
  CheckSameDType(out, self);
  const Indexer indexer(self, indices);
  // PyTorch takes a lone value of any rank and dtype, as a fill.
  const Tensor source = values.numel() == 1 ? Cast(Reshape(values, {}), self.dtype()) : values;
  WriteOut(out, self);
  UpdateSelected(
      out, [&](const Tensor& target) { return indexer.Apply(target); }, source,
      accumulate ? Combine::kSum : Combine::kReplace);
}

Tensor Take(const Tensor& self, const Tensor& index) {
  Require(index.dtype() == DType::kInt64, "the index must be int64, got ", index);
  const Tensor flat = Reshape(self, {self.numel()});
  Tensor result = Tensor::Empty(self.dtype(), index.sizes());
  ReadSelected(result, Indexer(flat, {index}).Apply(flat));
  return result;
}

Tensor Put(const Tensor& self, const Tensor& index, const Tensor& source, bool accumulate) {
  Require(index.dtype() == DType::kInt64, "the index must be int64, got ", index);
  Require(source.numel() == index.numel(), "the source ", source,
          " must have as many elements as the index ", index);
  CheckSameDType(self, source);
  const Tensor flat =
      IndexPut(Reshape(self, {self.numel()}), {index}, Reshape(source, index.sizes()), accumulate);
  Tensor result = EmptyLike(self, self.dtype());
  Copy(result, Reshape(flat, self.sizes()));
  return result;
}

}  // namespace aoti::shim::cpu
