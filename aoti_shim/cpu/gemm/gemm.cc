#include "aoti_shim/cpu/gemm/gemm.h"

#include <algorithm>
#include <complex>
#include <numeric>
#include <type_traits>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/core/parallel.h"
#include "aoti_shim/cpu/gemm/serial_gemm.h"

namespace aoti::shim::cpu {
namespace {

// Blocks are cut at whole cache lines, which are also whole vectors and tiles.
constexpr int64_t kBlockUnit = 16;
// About how many multiply-adds repay handing work to another thread.
constexpr double kGrain = 192 * 1024;

int64_t ThreadsFor(int64_t count, int64_t m, int64_t n, int64_t k) {
  // A skinny product takes as long as a wider one, since it reads as much.
  const double work = static_cast<double>(count * std::max(m, kBlockUnit)) *
                      static_cast<double>(std::max(n, kBlockUnit)) * static_cast<double>(k);
  if (work < 2 * kGrain) return 1;
  return static_cast<int64_t>(std::min<double>(MaxThreads(), work / kGrain));
}

// How one product is cut into blocks.
struct Grid {
  int64_t rows = 1;
  int64_t cols = 1;
};

// Where the `index`th of `parts` nearly equal blocks of `total` starts.
int64_t BlockStart(int64_t total, int64_t parts, int64_t index) {
  return std::min(total, CeilDiv(CeilDiv(total, kBlockUnit) * index, parts) * kBlockUnit);
}

// The grid of `parts` blocks whose largest block takes the least time.
Grid ChooseGrid(int64_t m, int64_t n, int64_t parts) {
  constexpr int64_t kReadCost = 16;  // Of an element of an operand, in multiply-adds.
  Grid best;
  int64_t best_cost = INT64_MAX;
  for (int64_t rows = 1; rows <= parts; ++rows) {
    if (parts % rows != 0) continue;
    const int64_t height = BlockStart(m, rows, 1);
    const int64_t width = BlockStart(n, parts / rows, 1);
    const int64_t cost = height * width + kReadCost * (height + width);
    if (cost < best_cost) {
      best = {rows, parts / rows};
      best_cost = cost;
    }
  }
  return best;
}

template <typename T>
GemmProblem<T> ProblemAt(GemmProblem<T> p, const GemmBatch& batch, int64_t index) {
  p.a.data += index * batch.a_stride;
  p.b.data += index * batch.b_stride;
  p.c.data += index * batch.c_stride;
  if (p.addend.data != nullptr) p.addend.data += index * batch.addend_stride;
  return p;
}

}  // namespace

template <typename T>
void Gemm(const GemmProblem<T>& first, const GemmBatch& batch) {
  constexpr bool kTuned = std::is_same_v<T, float>;
  constexpr int64_t kWorkspace = kTuned ? kGemmWorkspaceFloats : 0;
  const int64_t threads = ThreadsFor(batch.count, first.m, first.n, first.k);
  // Only this thread has a memory pool, so it allocates for all.
  const Scratch<float> workspaces(threads * kWorkspace);
  const auto solve = [&](const GemmProblem<T>& p, [[maybe_unused]] int64_t thread) {
    if constexpr (kTuned) {
      SerialGemm(p, workspaces.data() + thread * kWorkspace);
    } else {
      PlainGemm(p);
    }
  };
  if (threads == 1) {
    if (batch.count > 0) solve(first, 0);
    for (int64_t i = 1; i < batch.count; ++i) solve(ProblemAt(first, batch, i), 0);
    return;
  }

  // Products stay whole if there are enough of them to share out evenly.
  const int64_t parts = batch.count >= 8 * threads ? 1 : threads / std::gcd(threads, batch.count);
  const Grid grid = ChooseGrid(first.m, first.n, parts);
  const int64_t blocks = batch.count * parts;
  ParallelFor(0, threads, 1, [&](int64_t begin, int64_t end) {
    for (int64_t block = blocks * begin / threads; block < blocks * end / threads; ++block) {
      const int64_t i = block % parts / grid.cols;
      const int64_t j = block % grid.cols;
      const int64_t row = BlockStart(first.m, grid.rows, i);
      const int64_t col = BlockStart(first.n, grid.cols, j);
      const int64_t rows = BlockStart(first.m, grid.rows, i + 1) - row;
      const int64_t cols = BlockStart(first.n, grid.cols, j + 1) - col;
      solve(ProblemAt(first, batch, block / parts).Block(row, rows, col, cols), begin);
    }
  });
}

template void Gemm(const GemmProblem<float>&, const GemmBatch&);
template void Gemm(const GemmProblem<double>&, const GemmBatch&);
template void Gemm(const GemmProblem<std::complex<float>>&, const GemmBatch&);
template void Gemm(const GemmProblem<std::complex<double>>&, const GemmBatch&);
template void Gemm(const GemmProblem<uint64_t>&, const GemmBatch&);

}  // namespace aoti::shim::cpu
