#include "aoti_shim/cpu/conv/kernels/shares.h"

#include <algorithm>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// About how many multiply-adds repay handing work to another thread.
constexpr double kGrain = 128 * 1024;
// A thread rearranges all the weights that it uses, so it should use them on this many rows.
constexpr int64_t kMinRows = 6;

// The largest divisor of `threads` that cuts `total` into parts of at least `least`, with none more
// than a quarter above the average.
int64_t CountParts(int64_t total, int64_t least, int64_t threads) {
  int64_t parts = std::clamp<int64_t>(total / least, 1, threads);
  while (threads % parts != 0 || 4 * CeilDiv(total, parts) * parts > 5 * total) --parts;
  return parts;
}

}  // namespace

void ForEachShare(int64_t rows, int64_t panels, double multiply_adds, ConvSplit split,
                  int64_t workspace_floats, FunctionRef<void(const Share&)> solve) {
  const auto threads =
      static_cast<int64_t>(std::clamp<double>(multiply_adds / kGrain, 1, MaxThreads()));
  const int64_t row_parts = split == ConvSplit::kPixels ? CountParts(rows, kMinRows, threads)
                                                        : threads / CountParts(panels, 1, threads);
  const int64_t panel_parts = threads / row_parts;

  constexpr int64_t kLine = MemoryPool::kAlignment / sizeof(float);
  const int64_t stride = CeilDiv(workspace_floats, kLine) * kLine;
  // Only this thread has a memory pool, so it allocates for all.
  const Scratch<float> workspaces(threads * stride);
  ParallelFor(0, threads, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Share share = {IndexRange{0, rows}.Part(i / panel_parts, row_parts),
                           IndexRange{0, panels}.Part(i % panel_parts, panel_parts),
                           workspaces.data() + begin * stride};
      if (share.rows.size() > 0 && share.panels.size() > 0) solve(share);
    }
  });
}

}  // namespace aoti::shim::cpu
