#include <algorithm>
#include <cstdint>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/threads/parallel.h"

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/conv/kernels/transpose.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/conv/kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

void TransposeBlock(const float* from, int64_t from_stride, int64_t rows, int64_t cols, float* to,
                    int64_t to_stride) {
  // Rows that lie far apart can compete for the same lines of the cache, so few are open at a time.
  const int64_t width = to_stride > from_stride ? kLanes : cols;
  for (int64_t col = 0; col < cols; col += width) {
    for (int64_t row = 0; row < rows; row += kLanes) {
      conv::TransposeStrip(from + row * from_stride + col, from_stride,
                           std::min(kLanes, rows - row), std::min(width, cols - col),
                           to + col * to_stride + row, to_stride);
    }
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(TransposeBlock);

void TransposeEach(const float* from, int64_t count, int64_t rows, int64_t cols, float* to) {
  constexpr int64_t kSide = 64;  // Both sides of a block fit the level-1 cache.
  const int64_t across = CeilDiv(cols, kSide);
  const int64_t blocks = CeilDiv(rows, kSide) * across;
  const int64_t grain = kElementGrain / (std::min(rows, kSide) * std::min(cols, kSide));
  ParallelFor(0, count * blocks, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t start = i / blocks * rows * cols;
      const int64_t row = i % blocks / across * kSide;
      const int64_t col = i % across * kSide;
      HWY_DYNAMIC_DISPATCH(TransposeBlock)(from + start + row * cols + col, cols,
                                           std::min(kSide, rows - row), std::min(kSide, cols - col),
                                           to + start + col * rows + row, rows);
    }
  });
}

}  // namespace aoti::shim::cpu
#endif
