// Embedding bags, pooling, and the scaling of a product. `Real` is what they compute in.
#include <cmath>

#include "aoti_shim/cuda/kernels/elements.cuh"
#include "aoti_shim/cuda/kernels/kernels.h"
#include "aoti_shim/cuda/kernels/launch.cuh"

namespace aoti::shim::cuda {
namespace {

template <typename Real>
struct ReduceBag {
  __device__ void operator()(int64_t i) const {
    const int64_t bag = i / job.width;
    const int64_t feature = i % job.width;
    const int64_t begin = job.bounds[bag];
    const int64_t end = job.bounds[bag + 1];
    if (begin < 0 || begin > end || end > job.index_count || (bag == 0 && begin != 0)) {
      *job.fault = 1;
      return;
    }
    const auto read = [&](const std::byte* array, int64_t at) {
      return static_cast<Real>(Load(array + at * size, job.dtype).real);
    };
    Real total = 0;
    int64_t count = 0;
    int64_t winner = -1;
    for (int64_t k = begin; k < end; ++k) {
      const int64_t row = job.indices[k];
      if (row == job.padding) continue;
      const Real value = read(job.table, row * job.width + feature);
      if (job.combine != Combine::kMax) {
        total += job.scales != nullptr ? value * read(job.scales, k) : value;
      } else if (count == 0 || value > total) {
        total = value;
        winner = row;
      }
      ++count;
    }
    if (job.combine == Combine::kMean && count > 0) total /= static_cast<Real>(count);
    Store(job.out + i * size, job.dtype, NumberOf(total));
    if (job.winners != nullptr) job.winners[i] = winner;
    if (feature == 0) job.sizes[bag] = count;
  }

  BagJob job;
  int64_t size;
};

// The positions first, first + step, ... below `end`, all inside the input.
struct Window {
  __device__ Window(const PoolAxis& axis, int64_t i, bool count_padding) : step(axis.dilation) {
    if (axis.kernel == 0) {
      first = i * axis.inputs / axis.outputs;
      end = ((i + 1) * axis.inputs + axis.outputs - 1) / axis.outputs;
      weight = end - first;
      return;
    }
    const int64_t start = i * axis.stride - axis.padding;
    const int64_t stop = start + step * (axis.kernel - 1) + 1;
    first = start < 0 ? start + (step - 1 - start) / step * step : start;
    end = stop < axis.inputs ? stop : axis.inputs;
    const int64_t padded_end =
        stop < axis.inputs + axis.padding ? stop : axis.inputs + axis.padding;
    weight = count_padding ? padded_end - start : end - first;
  }

  int64_t first;
  int64_t end;
  int64_t step;
  int64_t weight;
};

template <typename Real>
struct PoolWindow {
  __device__ void operator()(int64_t i) const {
    // Neighbouring threads write neighbouring elements, in either layout.
    std::array<int64_t, 5> at{};
    const auto take = [&](int axis, int64_t extent) {
      at[axis] = i % extent;
      i /= extent;
    };
    const bool is_interleaved = job.output_strides[1] == 1;
    if (is_interleaved) take(1, job.channels);
    for (int axis = 2; axis >= 0; --axis) take(axis + 2, job.axes[axis].outputs);
    if (!is_interleaved) take(1, job.channels);
    at[0] = i;

    const Window depth(job.axes[0], at[2], job.count_padding);
    const Window height(job.axes[1], at[3], job.count_padding);
    const Window width(job.axes[2], at[4], job.count_padding);
    const auto position = [&](int64_t z, int64_t y, int64_t x) {
      return (z * job.axes[1].inputs + y) * job.axes[2].inputs + x;
    };
    const std::array<int64_t, 5>& strides = job.input_strides;
    const std::byte* const plane = job.input + (at[0] * strides[0] + at[1] * strides[1]) * size;
    Real result = job.positions != nullptr ? -INFINITY : 0;
    int64_t winner = position(depth.first, height.first, width.first);
    for (int64_t z = depth.first; z < depth.end; z += depth.step) {
      for (int64_t y = height.first; y < height.end; y += height.step) {
        for (int64_t x = width.first; x < width.end; x += width.step) {
          const auto value = static_cast<Real>(
              Load(plane + (z * strides[2] + y * strides[3] + x * strides[4]) * size, job.dtype)
                  .real);
          if (job.positions == nullptr) {
            result += value;
          } else if (value > result || std::isnan(value)) {
            result = value;
            winner = position(z, y, x);
          }
        }
      }
    }
    int64_t to = 0;
    for (int axis = 0; axis < 5; ++axis) to += at[axis] * job.output_strides[axis];
    if (job.positions != nullptr) {
      job.positions[to] = winner;
    } else {
      result /= static_cast<Real>(job.divisor != 0 ? job.divisor
                                                   : depth.weight * height.weight * width.weight);
    }
    Store(job.output + to * size, job.dtype, NumberOf(result));
  }

  PoolJob job;
  int64_t size;
};

struct ScaleSum {
  __device__ void operator()(int64_t i) const {
    float value =
        job.values[i] * job.row_scales[i / job.columns] * job.column_scales[i % job.columns];
    if (job.bias != nullptr) value += job.bias[i % job.columns];
    if (job.factor != nullptr) value *= *job.factor;
    job.values[i] = value > job.limit ? job.limit : value < -job.limit ? -job.limit : value;
  }

  ScaleJob job;
};

template <template <typename> class Body, typename Job>
cudaError_t ForEachResult(int64_t count, const Job& job, cudaStream_t stream) {
  const auto size = static_cast<int64_t>(ElementSize(job.dtype));
  return job.dtype == DType::kFloat64 ? ForEachIndex(count, stream, Body<double>{job, size})
                                      : ForEachIndex(count, stream, Body<float>{job, size});
}

}  // namespace

cudaError_t LaunchJob(const BagJob& job, cudaStream_t stream) {
  return ForEachResult<ReduceBag>(job.bags * job.width, job, stream);
}

cudaError_t LaunchJob(const PoolJob& job, cudaStream_t stream) {
  int64_t count = job.images * job.channels;
  for (const PoolAxis& axis : job.axes) count *= axis.outputs;
  return ForEachResult<PoolWindow>(count, job, stream);
}

cudaError_t LaunchJob(const ScaleJob& job, cudaStream_t stream) {
  return ForEachIndex(job.rows * job.columns, stream, ScaleSum{job});
}

}  // namespace aoti::shim::cuda
