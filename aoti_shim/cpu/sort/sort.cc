#include "aoti_shim/cpu/sort/sort.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/sort/entries.h"
#include "aoti_shim/threads/parallel.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {
namespace {

using Entries = std::vector<Entry>;

// Moves a lane's chosen entries to the front.
using Arrange = FunctionRef<void(Entries&)>;

constexpr DTypeSet kOrdered = kBools | kReals | kWideUnsigned;

int64_t LaneSize(const Tensor& self, int64_t axis) { return self.rank() > 0 ? self.size(axis) : 1; }

// Where PyTorch's topk changes algorithm. Following it gives the same choice among ties.
bool IsFewOf(int64_t k, int64_t size) { return k <= size / 64; }

template <typename T>
void ListAll(Lane<T> lane, int64_t mask, Entries& entries) {
  entries.resize(lane.size);
  for (int64_t i = 0; i < lane.size; ++i) entries[i] = {OrderKey(lane[i]) ^ mask, i};
}

// Whether no element can displace `bound`. The compiler vectorises this.
template <int64_t kSize, typename T>
bool AllLoseTo(const T* block, T bound, bool descending) {
  int losers = 0;
  if (descending) {
    for (int64_t i = 0; i < kSize; ++i) losers += block[i] <= bound ? 1 : 0;
  } else {
    for (int64_t i = 0; i < kSize; ++i) losers += block[i] >= bound ? 1 : 0;
  }
  return losers == kSize;
}

// Lists only the elements that are among the first `k` in order of those up to them.
template <typename T>
void ListContenders(Lane<T> lane, int64_t mask, int64_t k, Entries& entries) {
  constexpr int64_t kBlock = 32;
  ListAll(Lane<T>{lane.first, lane.stride, k}, mask, entries);
  Entries leaders = entries;
  std::make_heap(leaders.begin(), leaders.end(), ByKey());
  const bool may_skip = lane.stride == 1 && (mask == 0 || mask == -1);
  for (int64_t start = k; start < lane.size; start += kBlock) {
    const int64_t end = std::min(start + kBlock, lane.size);
    if (may_skip && end - start == kBlock &&
        AllLoseTo<kBlock>(&lane[start], lane[leaders[0].index], mask != 0)) {
      continue;
    }
    for (int64_t i = start; i < end; ++i) {
      const Entry entry = {OrderKey(lane[i]) ^ mask, i};
      if (entry.key >= leaders[0].key) continue;
      entries.push_back(entry);
      std::pop_heap(leaders.begin(), leaders.end(), ByKey());
      leaders.back() = entry;
      std::push_heap(leaders.begin(), leaders.end(), ByKey());
    }
  }
}

struct Choice {
  int64_t axis;
  bool descending = false;
  bool contenders_only = false;  // See ListContenders.
};

// Fills each lane of `indices` with what `arrange` chooses from that lane of `self`.
ValuesAndIndices Choose(const Tensor& self, const Tensor& indices, Choice choice, Arrange arrange) {
  CheckDType(self.dtype(), kOrdered);
  const Tensor input = Cast(self, ComputeType(self.dtype()));
  const Tensor values = EmptyLike(indices, input.dtype());
  const int64_t mask = KeyMask(self.dtype(), choice.descending);
  std::vector<Entries> scratch(MaxThreads());
  VisitReal(input.dtype(), [&]<typename T>() {
    const auto choose = [&](Lane<T> in, Lane<T> value, Lane<int64_t> index) {
      Entries& entries = scratch[ThreadIndex()];
      if (choice.contenders_only) {
        ListContenders(in, mask, index.size, entries);
      } else {
        ListAll(in, mask, entries);
      }
      arrange(entries);
      for (int64_t i = 0; i < index.size; ++i) {
        index[i] = entries[i].index;
        value[i] = in[entries[i].index];
      }
    };
    if (indices.numel() > 0)
      ForEachLane<T, T, int64_t>(choice.axis, {&input, &values, &indices}, choose);
  });
  return {Cast(values, self.dtype()), indices};
}

Tensor EmptyIndices(const Tensor& self, int64_t axis, int64_t count) {
  Dims sizes = self.sizes();
  if (!sizes.empty()) sizes[axis] = count;
  return Tensor::Empty(DType::kInt64, sizes);
}

ValuesAndIndices ChooseOne(const Tensor& self, int64_t dim, bool keepdim,
                           FunctionRef<Entry(Entries&)> pick) {
  const int64_t axis = WrapDim(dim, self.rank());
  Require(LaneSize(self, axis) > 0, "dimension ", axis, " of ", self, " must not be empty");
  ValuesAndIndices result =
      Choose(self, EmptyIndices(self, axis, 1), {axis}, [&](Entries& entries) {
        const Entry picked = pick(entries);
        entries[0] = picked;
      });
  if (keepdim || self.rank() == 0) return result;
  return {Squeeze(result[0], axis), Squeeze(result[1], axis)};
}

Entry Nth(Entries& entries, int64_t n) {
  std::nth_element(entries.begin(), entries.begin() + n, entries.end(), ByKeyThenIndex());
  return entries[n];
}

ValuesAndIndices Middle(const Tensor& self, int64_t dim, bool keepdim, bool ignore_nan) {
  const bool has_nan_keys = IsFloating(self.dtype());
  return ChooseOne(self, dim, keepdim, [&](Entries& entries) {
    const int64_t size = std::ssize(entries);
    const int64_t nans = has_nan_keys ? std::ranges::count(entries, kNanKey, &Entry::key) : 0;
    if (nans > 0 && !ignore_nan) return *std::ranges::find(entries, kNanKey, &Entry::key);
    return Nth(entries, (size - (nans < size ? nans : 0) - 1) / 2);
  });
}

Tensor MiddleOfAll(const Tensor& self, bool ignore_nan) {
  if (self.numel() > 0) return Middle(Reshape(self, {-1}), 0, false, ignore_nan)[0];
  return Cast(ScalarTensor(std::numeric_limits<float>::quiet_NaN()), self.dtype());
}

}  // namespace

ValuesAndIndices Sort(const Tensor& self, int64_t dim, bool descending) {
  return Choose(self, EmptyLike(self, DType::kInt64), {WrapDim(dim, self.rank()), descending},
                [](Entries& entries) { StableSort(entries); });
}

ValuesAndIndices TopK(const Tensor& self, int64_t k, int64_t dim, bool largest, bool sorted) {
  const int64_t axis = WrapDim(dim, self.rank());
  const int64_t size = LaneSize(self, axis);
  Require(k >= 0 && k <= size, "k must be in [0, ", size, "] for dimension ", axis, " of ", self,
          ", got ", k);
  const bool few = IsFewOf(k, size);
  return Choose(self, EmptyIndices(self, axis, k), {axis, largest, few}, [&](Entries& entries) {
    if (entries.size() == 1) return;
    const auto last = entries.begin() + (k - 1);
    if (few) {
      std::partial_sort(entries.begin(), last + 1, entries.end(), ByKey());
    } else {
      std::nth_element(entries.begin(), last, entries.end(), ByKey());
      if (sorted) std::sort(entries.begin(), last, ByKey());
    }
  });
}

ValuesAndIndices KthValue(const Tensor& self, int64_t k, int64_t dim, bool keepdim) {
  const int64_t size = LaneSize(self, WrapDim(dim, self.rank()));
  Require(k >= 1 && k <= size, "k must be in [1, ", size, "] for dimension ", dim, " of ", self,
          ", got ", k);
  return ChooseOne(self, dim, keepdim, [k](Entries& entries) { return Nth(entries, k - 1); });
}

ValuesAndIndices Mode(const Tensor& self, int64_t dim, bool keepdim) {
  const bool has_nan_keys = IsFloating(self.dtype());
  return ChooseOne(self, dim, keepdim, [&](Entries& entries) {
    std::sort(entries.begin(), entries.end(), ByKey());
    Entry mode = entries[0];
    int64_t longest = 1;
    int64_t run = 1;
    for (size_t i = 1; i < entries.size() && !(has_nan_keys && entries[i].key == kNanKey); ++i) {
      run = entries[i].key == entries[i - 1].key ? run + 1 : 1;
      if (run <= longest) continue;
      longest = run;
      mode = entries[i];
    }
    return mode;
  });
}

ValuesAndIndices MedianAlong(const Tensor& self, int64_t dim, bool keepdim) {
  return Middle(self, dim, keepdim, /*ignore_nan=*/false);
}

ValuesAndIndices NanMedianAlong(const Tensor& self, int64_t dim, bool keepdim) {
  return Middle(self, dim, keepdim, /*ignore_nan=*/true);
}

Tensor Median(const Tensor& self) { return MiddleOfAll(self, /*ignore_nan=*/false); }

Tensor NanMedian(const Tensor& self) { return MiddleOfAll(self, /*ignore_nan=*/true); }

}  // namespace aoti::shim::cpu
