// Sums all rows in one scan, which starts again wherever the key changes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cub/device/device_scan.cuh>

#include "aoti_shim/cuda/kernels/kernels.h"
#include "aoti_shim/cuda/kernels/launch.cuh"

namespace aoti::shim::cuda {
namespace {

// Only neighbouring rows need different keys.
struct MakeKey {
  __device__ void operator()(int64_t i) const { keys[i] = static_cast<uint8_t>(i / length % 2); }

  int64_t length;
  uint8_t* keys;
};

template <typename T>
cudaError_t SumByKey(const ScanProblem& problem, const uint8_t* keys, const GetScratch& scratch,
                     cudaStream_t stream) {
  size_t bytes = 0;
  const auto sum = [&](void* temporary) {
    return cub::DeviceScan::InclusiveSumByKey(
        temporary, bytes, keys, static_cast<const T*>(problem.input),
        static_cast<T*>(problem.output), problem.rows * problem.length, ::cuda::std::equal_to<>(),
        stream);
  };
  const cudaError_t status = sum(nullptr);
  return status == cudaSuccess ? sum(scratch(std::max<size_t>(bytes, 1))) : status;
}

}  // namespace

cudaError_t LaunchScan(const ScanProblem& problem, const GetScratch& scratch, cudaStream_t stream) {
  const int64_t count = problem.rows * problem.length;
  auto* const keys = static_cast<uint8_t*>(scratch(count));
  const cudaError_t status = ForEachIndex(count, stream, MakeKey{problem.length, keys});
  if (status != cudaSuccess) return status;
  if (problem.dtype == DType::kFloat32) return SumByKey<float>(problem, keys, scratch, stream);
  if (problem.dtype == DType::kFloat64) return SumByKey<double>(problem, keys, scratch, stream);
  // Unsigned, so that overflow wraps.
  return SumByKey<uint64_t>(problem, keys, scratch, stream);
}

}  // namespace aoti::shim::cuda
