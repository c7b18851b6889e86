// Work for the kernels in which each thread computes one element by itself. The contract of
// problems.h holds. An array without strides is contiguous.
//
// A job with a `fault` reads nothing out of bounds for a bad argument, and sets *fault to 1.
#pragma once

#include <aoti/dtype.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>

namespace aoti::shim::cuda {

inline constexpr int kMaxJobRank = 8;
using JobAxes = std::array<int64_t, kMaxJobRank>;

// For each place in a shape, in row-major order: its distance by `strides`, plus the `scale` times
// the index at that place. A checked index lies in [lowest, size), and counts from the end if it
// is negative.
struct OffsetJob {
  int32_t rank = 0;
  JobAxes sizes{};
  JobAxes strides{};
  const int64_t* index = nullptr;
  JobAxes index_strides{};
  int64_t scale = 1;
  int64_t lowest = 0;
  int64_t size = 0;
  bool accumulate = false;  // Whether to add to `offsets`.
  int64_t* offsets = nullptr;
  int64_t* fault = nullptr;  // Null if the indices are not to be checked.
};

// destination[i] = source[offsets[i]]
struct GatherJob {
  int64_t count = 0;
  int64_t element_size = 0;
  const int64_t* offsets = nullptr;
  const std::byte* source = nullptr;
  std::byte* destination = nullptr;
};

// How a value is combined with the element that it lands on.
enum class Combine : uint8_t { kReplace, kSum, kProduct, kMean, kMax, kMin };

// Combines values[order[i]] into target[offsets[i]]. The offsets ascend, so one thread takes all
// the values of an element in turn, and the result is the same on every run.
struct UpdateJob {
  int64_t count = 0;
  DType dtype = DType::kFloat32;
  Combine combine = Combine::kReplace;
  bool include_self = true;
  const int64_t* offsets = nullptr;
  const int64_t* order = nullptr;
  const std::byte* values = nullptr;
  std::byte* target = nullptr;
};

// out[i] = (how many of `ends` do not exceed i) / divisor % modulus. The ends ascend.
struct SearchJob {
  int64_t count = 0;
  const int64_t* ends = nullptr;
  int64_t length = 0;
  int64_t divisor = 1;
  int64_t modulus = INT64_MAX;
  int64_t* out = nullptr;
};

// Bag b reduces the rows of `table` that indices[bounds[b]:bounds[b + 1]] name. Those are in range.
struct BagJob {
  DType dtype = DType::kFloat32;
  Combine combine = Combine::kSum;
  int64_t bags = 0;
  int64_t width = 0;
  int64_t index_count = 0;
  int64_t padding = -1;
  const std::byte* table = nullptr;
  const int64_t* indices = nullptr;
  const int64_t* bounds = nullptr;
  const std::byte* scales = nullptr;  // Optional.
  std::byte* out = nullptr;
  int64_t* sizes = nullptr;
  int64_t* winners = nullptr;  // For kMax.
  int64_t* fault = nullptr;
};

// The windows along one axis. Without a kernel they divide the input evenly.
struct PoolAxis {
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t kernel = 0;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
};

// Pools [images, channels, depth, height, width]. With `positions`, which has the strides of
// `output`, it takes maxima, and otherwise means.
struct PoolJob {
  DType dtype = DType::kFloat32;
  int64_t images = 0;
  int64_t channels = 0;
  std::array<PoolAxis, 3> axes{};
  bool count_padding = false;
  int64_t divisor = 0;  // 0 for the size of the window.
  const std::byte* input = nullptr;
  std::array<int64_t, 5> input_strides{};
  std::byte* output = nullptr;
  std::array<int64_t, 5> output_strides{};
  int64_t* positions = nullptr;
};

// values[i, j] = min(max((values[i, j] * row_scales[i] * column_scales[j] + bias[j]) * *factor,
// -limit), limit)
struct ScaleJob {
  int64_t rows = 0;
  int64_t columns = 0;
  float* values = nullptr;
  const float* row_scales = nullptr;
  const float* column_scales = nullptr;
  const float* bias = nullptr;    // Optional.
  const float* factor = nullptr;  // Optional.
  float limit = 0;
};

// For each of draws[rows, samples], from [0, 1): the category of that row that holds this share of
// the running `sums` of its `weights`.
struct DrawJob {
  int64_t rows = 0;
  int64_t categories = 0;
  int64_t samples = 0;
  const double* weights = nullptr;
  const double* sums = nullptr;
  const double* draws = nullptr;
  int64_t* out = nullptr;
  int64_t* fault = nullptr;
};

using Job =
    std::variant<OffsetJob, GatherJob, UpdateJob, SearchJob, BagJob, PoolJob, ScaleJob, DrawJob>;

}  // namespace aoti::shim::cuda
