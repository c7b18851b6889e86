// Finds, reads and updates elements by their offsets.
#include <cmath>

#include "aoti_shim/cuda/kernels/elements.cuh"
#include "aoti_shim/cuda/kernels/kernels.h"
#include "aoti_shim/cuda/kernels/launch.cuh"

namespace aoti::shim::cuda {
namespace {

struct FindOffset {
  __device__ void operator()(int64_t place) const {
    int64_t offset = job.accumulate ? job.offsets[place] : 0;
    int64_t from = 0;
    int64_t rest = place;
    for (int axis = job.rank - 1; axis >= 0; --axis) {
      offset += rest % job.sizes[axis] * job.strides[axis];
      from += rest % job.sizes[axis] * job.index_strides[axis];
      rest /= job.sizes[axis];
    }
    int64_t index = job.index[from];
    if (job.fault != nullptr) {
      if (index < job.lowest || index >= job.size) {
        *job.fault = 1;
        index = 0;
      }
      if (index < 0) index += job.size;
    }
    job.offsets[place] = offset + index * job.scale;
  }

  OffsetJob job;
};

template <typename Word>
struct GatherWord {
  __device__ void operator()(int64_t i) const {
    reinterpret_cast<Word*>(job.destination)[i] =
        reinterpret_cast<const Word*>(job.source)[job.offsets[i]];
  }

  GatherJob job;
};

// Integers wrap.
__device__ Number Combined(Combine combine, Number total, const Number& value) {
  const auto a = static_cast<uint64_t>(total.integer);
  const auto b = static_cast<uint64_t>(value.integer);
  if (combine == Combine::kSum || combine == Combine::kMean) {
    return {total.kind, static_cast<int64_t>(a + b), total.real + value.real,
            total.imaginary + value.imaginary};
  }
  if (combine == Combine::kProduct) {
    const bool is_real = total.imaginary == 0 && value.imaginary == 0;
    return {total.kind, static_cast<int64_t>(a * b),
            total.real * value.real - total.imaginary * value.imaginary,
            is_real ? 0 : total.real * value.imaginary + total.imaginary * value.real};
  }
  const bool is_larger = value.integer > total.integer || value.real > total.real;
  const bool is_smaller = value.integer < total.integer || value.real < total.real;
  return (combine == Combine::kMax ? is_larger : is_smaller) || std::isnan(value.real) ? value
                                                                                       : total;
}

struct UpdateElement {
  __device__ void operator()(int64_t first) const {
    const int64_t offset = job.offsets[first];
    if (first > 0 && job.offsets[first - 1] == offset) return;
    int64_t end = first + 1;
    while (end < job.count && job.offsets[end] == offset) ++end;
    std::byte* const target = job.target + offset * size;
    if (job.combine == Combine::kReplace) {
      for (int64_t i = 0; i < size; ++i) target[i] = job.values[job.order[end - 1] * size + i];
      return;
    }
    int64_t next = first;
    const auto take = [&] { return Load(job.values + job.order[next++] * size, job.dtype); };
    Number total = job.include_self ? Load(target, job.dtype) : take();
    while (next < end) total = Combined(job.combine, total, take());
    if (job.combine == Combine::kMean) {
      const int64_t count = end - first + (job.include_self ? 1 : 0);
      // The sum of narrow integers wraps before it is divided, and the mean rounds down.
      if (total.kind != Number::Kind::kFloating) {
        Store(target, job.dtype, total);
        total = Load(target, job.dtype);
      }
      total.integer = total.integer / count - (total.integer % count < 0 ? 1 : 0);
      total.real /= static_cast<double>(count);
      total.imaginary /= static_cast<double>(count);
    }
    Store(target, job.dtype, total);
  }

  UpdateJob job;
  int64_t size;
};

// How many of the ascending `values` do not exceed `limit`.
template <typename T>
__device__ int64_t CountUpTo(const T* values, int64_t length, T limit) {
  int64_t low = 0;
  for (int64_t high = length; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (values[middle] <= limit) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

struct Search {
  __device__ void operator()(int64_t i) const {
    job.out[i] = CountUpTo(job.ends, job.length, i) / job.divisor % job.modulus;
  }

  SearchJob job;
};

struct CheckWeight {
  __device__ void operator()(int64_t i) const {
    if (!(job.weights[i] >= 0)) *job.fault = 1;
  }

  DrawJob job;
};

struct Draw {
  __device__ void operator()(int64_t i) const {
    const int64_t row = i / job.samples * job.categories;
    const double total = job.sums[row + job.categories - 1];
    if (!(total > 0 && total < INFINITY)) *job.fault = 1;
    int64_t found = CountUpTo(job.sums + row, job.categories - 1, job.draws[i] * total);
    // A parallel scan rounds each sum in its own way, which must not make the impossible happen.
    while (found > 0 && job.weights[row + found] == 0) --found;
    while (found + 1 < job.categories && job.weights[row + found] == 0) ++found;
    job.out[i] = found;
  }

  DrawJob job;
};

}  // namespace

cudaError_t LaunchJob(const OffsetJob& job, cudaStream_t stream) {
  int64_t count = 1;
  for (int axis = 0; axis < job.rank; ++axis) count *= job.sizes[axis];
  return ForEachIndex(count, stream, FindOffset{job});
}

cudaError_t LaunchJob(const GatherJob& job, cudaStream_t stream) {
  return VisitWord(job.element_size, [&]<typename Word>(Word) {
    return ForEachIndex(job.count, stream, GatherWord<Word>{job});
  });
}

cudaError_t LaunchJob(const UpdateJob& job, cudaStream_t stream) {
  return ForEachIndex(job.count, stream,
                      UpdateElement{job, static_cast<int64_t>(ElementSize(job.dtype))});
}

cudaError_t LaunchJob(const SearchJob& job, cudaStream_t stream) {
  return ForEachIndex(job.count, stream, Search{job});
}

cudaError_t LaunchJob(const DrawJob& job, cudaStream_t stream) {
  const cudaError_t status = ForEachIndex(job.rows * job.categories, stream, CheckWeight{job});
  return status == cudaSuccess ? ForEachIndex(job.rows * job.samples, stream, Draw{job}) : status;
}

}  // namespace aoti::shim::cuda
