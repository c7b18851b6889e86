// Stands in for CUB's header of this name, with the part that the back end uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "tests/cuda/double/gpu.h"

namespace cuda::std {  // NOLINT(cert-dcl58-cpp, bugprone-std-namespace-modification)
using ::std::equal_to;
}

namespace cub {

struct DeviceScan {
  template <typename Key, typename T, typename Equal>
  static cudaError_t InclusiveSumByKey(void* temporary, size_t& bytes, const Key* keys,
                                       const T* input, T* output, int64_t count, Equal equal,
                                       cudaStream_t stream) {
    if (temporary == nullptr) {
      bytes = 1000;
      return cudaSuccess;
    }
    return aoti::fake::TheGpu()->Enqueue(stream, [=] {
      for (int64_t i = 0; i < count; ++i) {
        output[i] = i > 0 && equal(keys[i - 1], keys[i]) ? output[i - 1] + input[i] : input[i];
      }
    });
  }
};

}  // namespace cub
