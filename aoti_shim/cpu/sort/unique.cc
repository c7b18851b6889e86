#include "aoti_shim/cpu/sort/unique.h"

#include <algorithm>
#include <span>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/index_select.h"
#include "aoti_shim/cpu/sort/entries.h"

namespace aoti::shim::cpu {
namespace {

// A contiguous int64 tensor of the elements' keys.
Tensor KeysOf(const Tensor& self) {
  CheckDType(self.dtype(), kBools | kReals | kWideUnsigned);
  const Tensor input = Cast(self, ComputeType(self.dtype()));
  const int64_t mask = KeyMask(self.dtype(), /*descending=*/false);
  Tensor keys = Tensor::Empty(DType::kInt64, self.sizes());
  VisitReal(input.dtype(), [&]<typename T>() {
    ForEachElement<int64_t, T>({&keys, &input},
                               [mask](int64_t& key, T x) { key = OrderKey(x) ^ mask; });
  });
  return keys;
}

Tensor ToTensor(std::vector<int64_t>& values) {
  if (values.empty()) return Tensor::Empty(DType::kInt64, {0});
  return Clone(Tensor::Borrow(values.data(), DType::kInt64, {std::ssize(values)}, {1}));
}

// Merges equal slices along the first dimension.
UniqueResults MergeRows(const Tensor& self, bool sort) {
  const Tensor keys = KeysOf(self);
  const int64_t count = self.size(0);
  const int64_t width = count > 0 ? self.numel() / count : 0;
  Require(count == 0 || width > 0, "cannot compare the empty slices of ", self);
  const auto row = [&](Entry entry) {
    return std::span<const int64_t>(keys.data<int64_t>() + entry.index * width, width);
  };
  std::vector<Entry> order(count);
  for (int64_t i = 0; i < count; ++i) order[i] = {keys.data<int64_t>()[i * width], i};
  if (sort && width == 1) {
    StableSort(order);
  } else if (sort) {
    std::sort(order.begin(), order.end(), [&](Entry a, Entry b) {
      return std::ranges::lexicographical_compare(row(a), row(b));
    });
  }

  const bool has_nan_keys = IsFloating(self.dtype());
  const auto equal = [&](int64_t a, int64_t b) {
    return a == b && !(has_nan_keys && a == kNanKey);
  };
  const Tensor inverse = Tensor::Empty(DType::kInt64, {count});
  std::vector<int64_t> firsts;
  std::vector<int64_t> counts;
  for (int64_t i = 0; i < count; ++i) {
    if (i == 0 || !std::ranges::equal(row(order[i]), row(order[i - 1]), equal)) {
      firsts.push_back(order[i].index);
      counts.push_back(0);
    }
    ++counts.back();
    inverse.data<int64_t>()[order[i].index] = std::ssize(firsts) - 1;
  }
  return {IndexSelect(self, 0, ToTensor(firsts)), inverse, ToTensor(counts)};
}

UniqueResults MergeElements(const Tensor& self, bool sort, bool return_inverse,
                            bool return_counts) {
  const auto [values, inverse, counts] = MergeRows(Reshape(self, {self.numel()}), sort);
  const Tensor absent = Tensor::Empty(DType::kInt64, {0});
  return {values, return_inverse ? Reshape(inverse, self.sizes()) : absent,
          return_counts ? counts : absent};
}

UniqueResults MergeSlices(const Tensor& self, int64_t dim, bool sort) {
  Require(self.rank() > 0, "a scalar has no dimension ", dim);
  const int64_t axis = WrapDim(dim, self.rank());
  const auto [values, inverse, counts] = MergeRows(MoveDim(self, axis, 0), sort);
  return {MoveDim(values, 0, axis), inverse, counts};
}

}  // namespace

UniqueResults Unique(const Tensor& self, bool /*sorted*/, bool return_inverse, bool return_counts) {
  return MergeElements(self, /*sort=*/true, return_inverse, return_counts);
}

UniqueResults UniqueConsecutive(const Tensor& self, bool return_inverse, bool return_counts,
                                std::optional<int64_t> dim) {
  // PyTorch takes a vector's dimension 0 for no dimension.
  if (dim && (*dim != 0 || self.rank() != 1)) return MergeSlices(self, *dim, /*sort=*/false);
  return MergeElements(self, /*sort=*/false, return_inverse, return_counts);
}

UniqueResults UniqueSlices(const Tensor& self, int64_t dim, bool /*sorted*/,
                           bool /*return_inverse*/, bool /*return_counts*/) {
  return MergeSlices(self, dim, /*sort=*/true);
}

UniqueResults UniqueConsecutiveSlices(const Tensor& self, int64_t dim, bool /*return_inverse*/,
                                      bool /*return_counts*/) {
  return MergeSlices(self, dim, /*sort=*/false);
}

}  // namespace aoti::shim::cpu
