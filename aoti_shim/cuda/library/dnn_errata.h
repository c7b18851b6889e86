// The engines of cuDNN that PyTorch has found to give wrong results or to crash.
#pragma once

#include <cstdint>

#include "aoti_shim/cuda/problems.h"

namespace aoti::shim::cuda {

// Versions are as each library numbers them: 92301 is cuDNN 9.23.1, and 130601 cuBLAS 13.6.1.
struct Installation {
  int32_t capability;
  int64_t cudnn;
  int64_t cublas;
};

constexpr bool IsFaultyEngine(int64_t engine, const ConvolutionProblem& problem,
                              const Installation& on) {
  const auto cudnn_from = [&](int64_t first, int64_t end) {
    return on.cudnn >= first && on.cudnn < end;
  };
  const bool is_volume = problem.input.sizes.size() > 4;
  // These two go through a kernel of cuBLASLt's that was mended later.
  if (engine == (problem.transposed ? 63 : 58))
    return on.capability == 120 && on.cudnn >= 92300 && on.cublas < 130601;
  if (problem.transposed) return engine == 23;
  if (engine == 23) return is_volume && ElementSize(problem.dtype) == 2 && cudnn_from(90800, 91500);
  return engine == 5 && on.capability == 86 && cudnn_from(92301, 92400);
}

}  // namespace aoti::shim::cuda
