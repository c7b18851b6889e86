#include "aoti_shim/cpu/embedding/embedding_bag.h"

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// Which rows are in which bag.
struct Bags {
  int64_t begin(int64_t bag) const { return starts[bag]; }
  int64_t end(int64_t bag) const { return bag + 1 < count ? starts[bag + 1] : last_end; }
  // Not counting padding.
  int64_t size(int64_t bag) const {
    const int64_t padded =
        padding < 0 ? 0 : std::count(rows.data() + begin(bag), rows.data() + end(bag), padding);
    return end(bag) - begin(bag) - padded;
  }

  IntSpan rows;
  IntSpan starts;
  int64_t count;
  int64_t last_end;
  int64_t padding;
};

// Reduces rows of Element in the wider Real.
template <typename Element, typename Real>
class BagReducer {
 public:
  // `scales` has one entry for each of the bags' rows, or is null.
  BagReducer(const Tensor& table, const Bags& bags, const Real* scales)
      : table_(table.data<Element>()),
        stride_(table.stride(0)),
        width_(table.size(1)),
        bags_(bags),
        scales_(scales) {}

  void Sum(int64_t bag, Real* out) const {
    std::fill_n(out, width_, Real{0});
    const int64_t end = bags_.end(bag);
    int64_t i = bags_.begin(bag);
    if (bags_.padding < 0) {
      for (; i + kRowsAtOnce <= end; i += kRowsAtOnce) AddRows<kRowsAtOnce>(i, out);
    }
    for (; i < end; ++i) {
      if (bags_.rows[i] != bags_.padding) AddRows<1>(i, out);
    }
  }

  void Mean(int64_t bag, Real* out) const {
    Sum(bag, out);
    const auto size = static_cast<Real>(std::max<int64_t>(bags_.size(bag), 1));
#pragma omp simd
    for (int64_t j = 0; j < width_; ++j) out[j] /= size;
  }

  // As in PyTorch, a NaN wins only if it comes first.
  void Max(int64_t bag, Real* out, int64_t* winners) const {
    std::fill_n(out, width_, Real{0});
    bool is_first = true;
    for (int64_t i = bags_.begin(bag); i < bags_.end(bag); ++i) {
      if (bags_.rows[i] == bags_.padding) continue;
      const Element* row = RowAt(i);
      for (int64_t j = 0; j < width_; ++j) {
        const Real value = row[j];
        if (is_first || value > out[j]) {
          out[j] = value;
          winners[j] = bags_.rows[i];
        }
      }
      is_first = false;
    }
  }

 private:
  // Adding several rows in one pass saves loads and stores of the sum.
  static constexpr int kRowsAtOnce = 4;
  // Rows lie anywhere in a table that is often far larger than the cache.
  static constexpr size_t kPrefetchDistance = 16;
  static constexpr int64_t kElementsPerLine = 64 / sizeof(Element);

  const Element* RowAt(size_t i) const { return table_ + bags_.rows[i] * stride_; }

  template <int kCount>
  void AddRows(size_t first, Real* out) const {
    std::array<const Element*, kCount> rows;
    std::array<Real, kCount> scales;
    for (int k = 0; k < kCount; ++k) {
      rows[k] = RowAt(first + k);
      scales[k] = scales_ != nullptr ? scales_[first + k] : 1;
      const Element* ahead = RowAt(std::min(first + k + kPrefetchDistance, bags_.rows.size() - 1));
      for (int64_t j = 0; j < width_; j += kElementsPerLine) __builtin_prefetch(ahead + j);
    }
#pragma omp simd
    for (int64_t j = 0; j < width_; ++j) {
      Real sum = out[j];
#pragma GCC unroll 4
      for (int k = 0; k < kCount; ++k) sum += scales[k] * static_cast<Real>(rows[k][j]);
      out[j] = sum;
    }
  }

  const Element* table_;
  int64_t stride_;
  int64_t width_;
  const Bags& bags_;
  const Real* scales_;
};

// `winners` is zeroed, and used only by kMax.
Tensor Reduce(const Tensor& weight, const Bags& bags, const Tensor& per_sample_weights,
              BagMode mode, const Tensor& winners) {
  const Tensor table = weight.stride(1) == 1 ? weight : Contiguous(weight);
  const int64_t width = table.size(1);
  const Tensor result = Tensor::Empty(ComputeType(table.dtype()), {bags.count, width});
  if (result.numel() == 0) return Cast(result, table.dtype());
  const Tensor scales = per_sample_weights.defined()
                            ? Contiguous(Cast(per_sample_weights, result.dtype()))
                            : Tensor();
  const int64_t grain = CeilDiv(kElementGrain, (bags.last_end / bags.count + 1) * width);
  VisitDTypeIn<float, double, BFloat16, Half>(table.dtype(), [&]<typename Element> {
    using Real = std::conditional_t<std::is_same_v<Element, double>, double, float>;
    const BagReducer<Element, Real> reducer(table, bags,
                                            scales.defined() ? scales.data<Real>() : nullptr);
    ParallelFor(0, bags.count, grain, [&](int64_t first, int64_t last) {
      for (int64_t bag = first; bag < last; ++bag) {
        Real* out = result.data<Real>() + bag * width;
        switch (mode) {
          case BagMode::kSum:
            reducer.Sum(bag, out);
            break;
          case BagMode::kMean:
            reducer.Mean(bag, out);
            break;
          case BagMode::kMax:
            reducer.Max(bag, out, winners.data<int64_t>() + bag * width);
            break;
        }
      }
    });
  });
  return Cast(result, table.dtype());
}

void CheckBags(const Bags& bags, const Tensor& weight) {
  const int64_t table_size = weight.size(0);
  for (const int64_t row : bags.rows) {
    if (row < 0 || row >= table_size) {
      Fail(ErrorCode::kInvalidArgument, "index ", row, " is out of range for the weight ", weight);
    }
  }
  if (bags.starts.empty()) return;
  Require(bags.starts[0] == 0, "offsets must start at 0, got ", bags.starts[0]);
  Require(std::ranges::is_sorted(bags.starts), "offsets must not decrease");
  const int64_t last = bags.starts[bags.starts.size() - 1];
  Require(last <= static_cast<int64_t>(bags.rows.size()), "offset ", last,
          " is past the end of the ", bags.rows.size(), " indices");
}

// Whether PyTorch would use the kernel of its that leaves offset2bag empty.
bool SkipsOffsetToBag(const Tensor& weight, const Tensor& per_sample_weights,
                      const BagOptions& options) {
  return options.mode == BagMode::kSum && options.padding_idx < 0 &&
         weight.dtype() != DType::kFloat64 && weight.stride(1) == 1 &&
         (!per_sample_weights.defined() || per_sample_weights.stride(0) == 1);
}

Tensor OffsetToBag(const Bags& bags) {
  Tensor result = Tensor::Empty(DType::kInt64, {static_cast<int64_t>(bags.rows.size())});
  Fill(result, bags.count);  // For those past the last offset.
  auto* entries = result.data<int64_t>();
  for (int64_t bag = 0; bag < bags.count; ++bag) {
    std::fill(entries + bags.begin(bag), entries + bags.end(bag), bag);
  }
  return result;
}

// A sum has no use for the sizes, and PyTorch leaves them zero.
Tensor BagSizes(const Bags& bags, const BagOptions& options) {
  if (options.mode == BagMode::kSum) {
    const auto offset_count = static_cast<int64_t>(bags.starts.size());
    return Zeros(DType::kInt64, {options.forward_only ? offset_count : bags.count});
  }
  Tensor result = Tensor::Empty(DType::kInt64, {bags.count});
  for (int64_t bag = 0; bag < bags.count; ++bag) result.data<int64_t>()[bag] = bags.size(bag);
  return result;
}

}  // namespace

void CheckBagArguments(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                       const Tensor& per_sample_weights, const BagOptions& options) {
  CheckDType(weight.dtype(), kFloats);
  CheckDType(indices.dtype(), {DType::kInt32, DType::kInt64});
  CheckDType(offsets.dtype(), {DType::kInt32, DType::kInt64});
  Require(weight.rank() == 2, "the weight must be a matrix, got ", weight);
  Require(indices.rank() == 1 && offsets.rank() == 1, "indices and offsets must be vectors, got ",
          indices, " and ", offsets);
  Require(!options.include_last_offset || offsets.numel() > 0,
          "include_last_offset needs at least one offset");
  if (!per_sample_weights.defined()) return;
  Require(options.mode == BagMode::kSum, "per_sample_weights go only with the mode 'sum'");
  Require(
      per_sample_weights.dtype() == weight.dtype() && per_sample_weights.sizes() == indices.sizes(),
      "per_sample_weights must be ", weight.dtype(), indices.sizes(), ", got ", per_sample_weights);
}

BagMode ToBagMode(int64_t mode) {
  Require(mode >= 0 && mode <= 2, "the mode must be 0 (sum), 1 (mean) or 2 (max), got ", mode);
  return static_cast<BagMode>(mode);
}

std::array<Tensor, 4> EmbeddingBag(const Tensor& weight, const Tensor& indices,
                                   const Tensor& offsets, const Tensor& per_sample_weights,
                                   const BagOptions& options) {
  CheckBagArguments(weight, indices, offsets, per_sample_weights, options);
  const Tensor rows = Contiguous(Cast(indices, DType::kInt64));
  const Tensor starts = Contiguous(Cast(offsets, DType::kInt64));
  const int64_t count = offsets.numel() - (options.include_last_offset ? 1 : 0);
  const Bags bags = {
      .rows = IntSpan(rows.data<int64_t>(), rows.numel()),
      .starts = IntSpan(starts.data<int64_t>(), starts.numel()),
      .count = count,
      .last_end = options.include_last_offset ? starts.data<int64_t>()[count] : rows.numel(),
      .padding = options.padding_idx,
  };
  CheckBags(bags, weight);

  const Tensor offset_to_bag = SkipsOffsetToBag(weight, per_sample_weights, options)
                                   ? Tensor::Empty(DType::kInt64, {0})
                                   : OffsetToBag(bags);
  const Tensor sizes = BagSizes(bags, options);
  const Tensor winners =
      options.mode == BagMode::kMax ? Zeros(DType::kInt64, {count, weight.size(1)}) : Clone(sizes);
  const DType index_type = indices.dtype() == offsets.dtype() ? indices.dtype() : DType::kInt64;
  return {Reduce(weight, bags, per_sample_weights, options.mode, winners),
          Cast(offset_to_bag, index_type), Cast(sizes, index_type), Cast(winners, index_type)};
}

}  // namespace aoti::shim::cpu
