// Sorts all rows at once, with one radix sort of keys that hold the row above the value. That
// suits one long row as well as many short ones, and every dtype shares one instance of CUB's code.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>

#include "aoti_shim/cuda/kernels/elements.cuh"
#include "aoti_shim/cuda/kernels/kernels.h"
#include "aoti_shim/cuda/kernels/launch.cuh"

namespace aoti::shim::cuda {
namespace {

// How the bits of a dtype map to unsigned numbers in the same order.
struct Encoding {
  Encoding(DType dtype, bool descending)
      : bits(static_cast<int>(ElementSize(dtype)) * 8),
        all(~uint64_t{0} >> (64 - bits)),
        sign(ToDLPack(dtype).code == kDLUInt || IsBool(dtype) ? 0 : uint64_t{1} << (bits - 1)),
        infinity(dtype == DType::kFloat16    ? 0x7c00
                 : dtype == DType::kBFloat16 ? 0x7f80
                 : dtype == DType::kFloat32  ? 0x7f80'0000
                 : dtype == DType::kFloat64  ? 0x7ff0'0000'0000'0000
                                             : 0),
        reversal(descending ? all : 0) {}

  __device__ uint64_t Ascending(uint64_t value) const {
    if (infinity == 0) return value ^ sign;
    const uint64_t magnitude = value & ~sign;
    if (magnitude > infinity) return all;  // Every NaN is the greatest, and both zeros are equal.
    return value == magnitude ? sign + magnitude : sign - magnitude;
  }

  int bits;
  uint64_t all;
  uint64_t sign;
  uint64_t infinity;  // 0 for an integer.
  uint64_t reversal;
};

template <typename Word>
struct MakeKey {
  __device__ void operator()(int64_t i) const {
    const auto position = static_cast<uint32_t>(i);
    keys[i] = encoding.Ascending(input[i]) ^ encoding.reversal;
    if constexpr (sizeof(Word) < sizeof(uint64_t)) {
      keys[i] |= uint64_t{position / length} << encoding.bits;
    }
    positions[i] = position;
  }

  const Word* input;
  Encoding encoding;
  uint32_t length;
  uint64_t* keys;
  uint32_t* positions;
};

struct MakeRowKey {
  __device__ void operator()(int64_t i) const { keys[i] = positions[i] / length; }

  uint32_t length;
  uint64_t* keys;
  const uint32_t* positions;
};

template <typename Word>
struct Gather {
  __device__ void operator()(int64_t i) const {
    const auto kept = static_cast<uint32_t>(problem.kept);
    const int64_t row_start = static_cast<uint32_t>(i) / kept * problem.length;
    const uint32_t position = positions[row_start + static_cast<uint32_t>(i) % kept];
    static_cast<Word*>(problem.values)[i] = static_cast<const Word*>(problem.input)[position];
    problem.indices[i] = position - row_start;
  }

  SortProblem problem;
  const uint32_t* positions;
};

template <typename T>
cub::DoubleBuffer<T> NewBuffers(int count, const GetScratch& scratch) {
  return {static_cast<T*>(scratch(count * sizeof(T))), static_cast<T*>(scratch(count * sizeof(T)))};
}

cudaError_t SortPairs(cub::DoubleBuffer<uint64_t>& keys, cub::DoubleBuffer<uint32_t>& positions,
                      int count, int bits, const GetScratch& scratch, cudaStream_t stream) {
  size_t bytes = 0;
  const auto sort = [&](void* temporary) {
    return cub::DeviceRadixSort::SortPairs(temporary, bytes, keys, positions, count, 0, bits,
                                           stream);
  };
  const cudaError_t status = sort(nullptr);
  return status == cudaSuccess ? sort(scratch(std::max<size_t>(bytes, 1))) : status;
}

template <typename Word>
cudaError_t SortWords(const SortProblem& problem, const GetScratch& scratch, cudaStream_t stream) {
  const auto count = static_cast<int>(problem.rows * problem.length);
  const auto length = static_cast<uint32_t>(problem.length);
  const Encoding encoding(problem.dtype, problem.descending);
  const auto row_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(problem.rows - 1)));
  cub::DoubleBuffer<uint64_t> keys = NewBuffers<uint64_t>(count, scratch);
  cub::DoubleBuffer<uint32_t> positions = NewBuffers<uint32_t>(count, scratch);

  cudaError_t status = ForEachIndex(count, stream,
                                    MakeKey<Word>{static_cast<const Word*>(problem.input), encoding,
                                                  length, keys.Current(), positions.Current()});
  if (status != cudaSuccess) return status;
  status =
      SortPairs(keys, positions, count, std::min(encoding.bits + row_bits, 64), scratch, stream);
  if (status != cudaSuccess) return status;
  // A 64-bit value leaves no room for its row, so a second stable sort gathers each row again.
  if (encoding.bits + row_bits > 64) {
    status = ForEachIndex(count, stream, MakeRowKey{length, keys.Current(), positions.Current()});
    if (status != cudaSuccess) return status;
    status = SortPairs(keys, positions, count, row_bits, scratch, stream);
    if (status != cudaSuccess) return status;
  }
  return ForEachIndex(problem.rows * problem.kept, stream,
                      Gather<Word>{problem, positions.Current()});
}

}  // namespace

cudaError_t LaunchSort(const SortProblem& problem, const GetScratch& scratch, cudaStream_t stream) {
  return VisitWord(ElementSize(problem.dtype), [&]<typename Word>(Word) {
    if constexpr (sizeof(Word) <= sizeof(uint64_t)) {
      return SortWords<Word>(problem, scratch, stream);
    } else {
      return cudaErrorInvalidValue;
    }
  });
}

}  // namespace aoti::shim::cuda
