// The work that libaoti_cuda.so does, in plain terms. Every pointer is to the current device's
// memory, and no problem is empty. The core has validated each one, and allocated its results.
#pragma once

#include <aoti/dtype.h>
#include <aoti/span.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/small_float.h"

namespace aoti::shim::cuda {

// Whether an ElementCopy can convert to and from `dtype`.
constexpr bool IsConvertible(DType dtype) {
  return dtype != DType::kComplex32 && (!IsFloating(dtype) || ElementSize(dtype) > 1);
}

struct ElementCopy {
  static constexpr int kMaxRank = 6;
  using Axes = std::array<int64_t, kMaxRank>;

  // The first axis moves fastest. Steps are in bytes.
  int32_t rank = 0;
  Axes sizes{};
  Axes destination_steps{};
  Axes source_steps{};

  std::byte* destination = nullptr;
  const std::byte* source = nullptr;  // If null, each element becomes `value`, unconverted.
  DType destination_dtype = DType::kFloat32;
  DType source_dtype = DType::kFloat32;
  bool accumulate = false;  // Whether to add to the destination, which then holds real floats.
  alignas(16) std::array<std::byte, 16> value{};
};

// A batch of matrices as BLAS sees them: by columns, which are `leading` elements apart.
struct BlasMatrix {
  void* data = nullptr;
  int64_t leading = 1;
  int64_t batch_stride = 0;
  bool transposed = false;  // Whether the product uses the transpose of what is stored.
};

// c = alpha a b + beta c, where a is [m, k] and b is [k, n]. With a beta of 0, c is not read.
struct Product {
  DType dtype = DType::kFloat32;
  int64_t batch = 1;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  BlasMatrix a;
  BlasMatrix b;
  BlasMatrix c;  // Never transposed.
  double alpha = 1;
  double beta = 0;
  std::optional<DType> b_dtype;  // Float8 factors may differ.
};

// The dtype of c: factors of 8 bits are summed into 32.
constexpr DType SumTypeOf(DType dtype) {
  if (ElementSize(dtype) > 1) return dtype;
  return IsFloating(dtype) ? DType::kFloat32 : DType::kInt32;
}

// Dense, and of rank 4 or 5, in PyTorch's order of axes.
struct Image {
  void* data = nullptr;
  Span<int64_t> sizes;
  Span<int64_t> strides;
};

// The sizes imply the groups and, if it is transposed, an output padding below the stride.
struct ConvolutionProblem {
  DType dtype = DType::kFloat32;
  Image input;
  Image weight;
  Image output;
  Span<int64_t> stride;
  Span<int64_t> padding;
  Span<int64_t> dilation;
  bool transposed = false;
};

// [batch, head, row, column], with strides in elements.
struct Heads {
  void* data = nullptr;
  std::array<int64_t, 4> strides{};
};

// The rows of the query, key and value are contiguous, and begin and end at multiples of this.
inline constexpr int64_t kAttentionRowBytes = 16;

// In float32, float16 or bfloat16. A query that sees no key gives zeros.
struct AttentionProblem {
  DType dtype = DType::kFloat32;
  int32_t batch = 0;
  int32_t heads = 0;
  int32_t heads_per_key = 1;  // How many query heads share one head of keys and values.
  int32_t queries = 0;
  int32_t keys = 0;
  int32_t features = 0;
  int32_t value_features = 0;
  // Query i sees key j if j - i is between these two, inclusive.
  int32_t lowest = 0;
  int32_t highest = 0;
  float scale = 1;
  Heads query;
  Heads key;
  Heads value;
  Heads bias;  // Optional.
  Heads output;
  Heads logsumexp;  // Optional. float32, with one column.
};

// Sorts each row stably, with NaN as the greatest value, and keeps the first `kept` of each.
// All three arrays are contiguous.
struct SortProblem {
  static constexpr int64_t kMaxElements = INT32_MAX;

  DType dtype = DType::kFloat32;
  int64_t rows = 0;
  int64_t length = 0;
  int64_t kept = 0;
  bool descending = false;
  const void* input = nullptr;
  void* values = nullptr;
  int64_t* indices = nullptr;
};

// The running sums of contiguous rows, in float32, float64 or int64.
struct ScanProblem {
  DType dtype = DType::kFloat32;
  int64_t rows = 0;
  int64_t length = 0;
  const void* input = nullptr;
  void* output = nullptr;
};

}  // namespace aoti::shim::cuda
