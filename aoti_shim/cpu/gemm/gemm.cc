#include "aoti_shim/cpu/gemm/gemm.h"

#include <algorithm>
#include <array>
#include <complex>
#include <memory>
#include <numeric>
#include <type_traits>
#include <utility>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/cpu/gemm/candidates.h"
#include "aoti_shim/cpu/gemm/methods.h"
#include "aoti_shim/cpu/gemm/serial_gemm.h"
#include "aoti_shim/cpu/gemm/strided_gemm.h"
#include "aoti_shim/threads/parallel.h"
#include "aoti_shim/tuning/choice.h"

namespace aoti::shim::cpu {
namespace {

// Blocks are cut at whole cache lines, which are also whole vectors.
constexpr int64_t kBlockUnit = 16;
// About how many multiply-adds repay handing work to another thread.
constexpr double kGrain = 192 * 1024;

// How many threads the work could keep busy.
double Shares(int64_t count, int64_t m, int64_t n, int64_t k) {
  // A skinny product takes as long as a wider one, since it reads as much.
  return static_cast<double>(count * std::max(m, kBlockUnit)) *
         static_cast<double>(std::max(n, kBlockUnit)) * static_cast<double>(k) * (1 / kGrain);
}

int64_t ThreadsFor(double shares) {
  return shares < 2 ? 1 : static_cast<int64_t>(std::min<double>(MaxThreads(), shares));
}

// Where the `index`th of `parts` nearly equal blocks of `total` starts.
int64_t BlockStart(int64_t total, int64_t parts, int64_t index) {
  return std::min(total, CeilDiv(CeilDiv(total, kBlockUnit) * index, parts) * kBlockUnit);
}

template <typename T>
GemmProblem<T> ProblemAt(GemmProblem<T> p, const GemmBatch& batch, int64_t index) {
  p.a.data += index * batch.a_stride;
  p.b.data += index * batch.b_stride;
  p.c.data += index * batch.c_stride;
  if (p.addend.data != nullptr) p.addend.data += index * batch.addend_stride;
  return p;
}

FloatProduct ProblemAt(FloatProduct p, const GemmBatch& batch, int64_t index) {
  p.a = p.a.Advanced(index * batch.a_stride);
  p.b = p.b.Advanced(index * batch.b_stride);
  p.c.data += index * batch.c_stride;
  if (p.addend.data != nullptr) p.addend.data += index * batch.addend_stride;
  return p;
}

// What one row or column of a block costs beside its arithmetic, in multiply-adds for each step of
// k.
struct EdgeCosts {
  int64_t row = 16;
  int64_t col = 16;
};

// A batch of products, cut into blocks that threads share evenly.
class Partition {
 public:
  Partition(int64_t count, int64_t m, int64_t n, int64_t threads, EdgeCosts costs)
      // Products stay whole if there are enough of them.
      : parts_(count >= 8 * threads ? 1 : threads / std::gcd(threads, count)),
        blocks_(count * parts_),
        threads_(threads) {
    // The grid whose largest block takes the least time.
    int64_t best_cost = INT64_MAX;
    for (int64_t cols = parts_; cols >= 1; --cols) {
      if (parts_ % cols != 0) continue;
      const int64_t height = BlockStart(m, parts_ / cols, 1);
      const int64_t width = BlockStart(n, cols, 1);
      const int64_t cost = height * width + costs.row * height + costs.col * width;
      if (cost < best_cost) {
        cols_ = cols;
        best_cost = cost;
      }
    }
  }

  int64_t blocks() const { return blocks_; }
  int64_t FirstBlockOf(int64_t thread) const { return blocks_ * thread / threads_; }

  // May be empty.
  template <typename Problem>
  Problem Block(const Problem& first, const GemmBatch& batch, int64_t block) const {
    const int64_t i = block % parts_ / cols_;
    const int64_t j = block % cols_;
    const int64_t row = BlockStart(first.m, parts_ / cols_, i);
    const int64_t col = BlockStart(first.n, cols_, j);
    return ProblemAt(first, batch, block / parts_)
        .Block(row, BlockStart(first.m, parts_ / cols_, i + 1) - row, col,
               BlockStart(first.n, cols_, j + 1) - col);
  }

 private:
  int64_t parts_;
  int64_t blocks_;
  int64_t threads_;
  int64_t cols_ = 1;
};

// For the product that the kernel is given.
EdgeCosts CostsOf(Method method) {
  constexpr int64_t kProhibitive = int64_t{1} << 24;
  if (method.split == Method::Split::kRows || method.split == Method::Split::kColumns) {
    const bool rows = (method.split == Method::Split::kRows) != method.transposed;
    return rows ? EdgeCosts{kProhibitive, 0} : EdgeCosts{0, kProhibitive};
  }
  // Columns are packed, while rows are fetched behind the arithmetic.
  return method.kernel == Method::Kernel::kBlocked ? EdgeCosts{4, 32} : EdgeCosts{};
}

// Each thread sums some rows of `b` into its workspace, and this one adds those up.
void ScaleRowsInParts(const FloatKernels& kernels, const FloatProduct& p, int64_t threads,
                      float* workspaces) {
  ParallelFor(0, threads, 1, [&](int64_t begin, int64_t end) {
    for (int64_t thread = begin; thread < end; ++thread) {
      const int64_t k = BlockStart(p.k, threads, thread);
      kernels.scaled_rows({p.m,
                           p.n,
                           BlockStart(p.k, threads, thread + 1) - k,
                           p.a.From(0, k),
                           p.b.From(k, 0),
                           {workspaces + thread * kGemmWorkspaceFloats, p.n, 1}});
    }
  });
  const float one = 1;
  for (int64_t row = 0; row < p.m; ++row) {
    FloatProduct total = p.Block(row, 1, 0, p.n);
    total.k = threads;
    total.a = {&one, 0, 0};
    total.b = {workspaces + row * p.n, kGemmWorkspaceFloats, 1};
    kernels.scaled_rows(total);
  }
}

// `first` is already transposed, if the method asks for that.
void RunMethod(Method method, const FloatKernels& kernels, const FloatProduct& first,
               const GemmBatch& batch, int64_t threads) {
  // A tiny product takes less time than getting a workspace from the pool does.
  constexpr int64_t kTinyDepth = 64;
  if (threads == 1 && batch.count == 1 && method.kernel != Method::Kernel::kBlocked &&
      (method.kernel != Method::Kernel::kOnePanel || first.k <= kTinyDepth)) {
    alignas(64) std::array<float, kTinyDepth * kMaxPanelWidth> panel;
    StripQueue queue(false);
    return method.Run(first, kernels, panel.data(), queue);
  }
  // Only this thread has a memory pool, so it allocates for all.
  const Scratch<float> workspaces(threads * kGemmWorkspaceFloats);
  if (threads == 1) {
    for (int64_t i = 0; i < batch.count; ++i) {
      StripQueue queue(false);
      if (i == 0) {
        method.Run(first, kernels, workspaces.data(), queue);
      } else {
        method.Run(ProblemAt(first, batch, i), kernels, workspaces.data(), queue);
      }
    }
    return;
  }

  // With many threads, adding up their sums would take longer than making them.
  if (method.split == Method::Split::kInner && batch.count == 1 &&
      first.k >= 8 * threads * threads) {
    ScaleRowsInParts(kernels, first, threads, workspaces.data());
    return;
  }

  const Partition partition(batch.count, first.m, first.n, threads, CostsOf(method));
  // Each thread's last block is open to the thread before it, unless it is too short to share.
  const bool shared = method.kernel == Method::Kernel::kBlocked &&
                      Shares(1, first.m, first.n, first.k) >= 16.0 * threads;
  const Scratch<StripQueue> queues(threads);
  for (int64_t i = 0; i < threads; ++i) std::construct_at(&queues[i], shared);
  ParallelFor(0, threads, 1, [&](int64_t begin, int64_t end) {
    const auto run = [&](int64_t block, StripQueue& queue) {
      const FloatProduct p = partition.Block(first, batch, block);
      if (p.m == 0 || p.n == 0) return;
      method.Run(p, kernels, workspaces.data() + begin * kGemmWorkspaceFloats, queue);
    };
    for (int64_t thread = begin; thread < end; ++thread) {
      const int64_t last = partition.FirstBlockOf(thread + 1) - 1;
      for (int64_t block = partition.FirstBlockOf(thread); block < last; ++block) {
        StripQueue queue(false);
        run(block, queue);
      }
      run(last, queues[thread]);
    }
    if (shared) run(partition.FirstBlockOf(end % threads + 1) - 1, queues[end % threads]);
  });
}

// The real parts of a complex matrix, or its imaginary ones.
template <typename Real, typename T>
Matrix<Real> PartOf(Matrix<T> matrix, int part) {
  if (matrix.data == nullptr) return {};
  return {reinterpret_cast<Real*>(matrix.data) + part, 2 * matrix.row_stride,
          2 * matrix.col_stride};
}

// One thread's block. A complex product is four real ones.
template <typename T>
void MultiplyBlock(const GemmProblem<T>& p, float* workspace) {
  if constexpr (std::is_integral_v<T>) {
    PlainGemm(p);
  } else if constexpr (std::is_floating_point_v<T>) {
    StridedGemm(p, workspace);
  } else {
    using Real = T::value_type;
    if (p.alpha.imag() != 0 || p.beta.imag() != 0) return PlainGemm(p);
    for (const int part : {0, 1}) {
      GemmProblem<Real> real = {p.m,
                                p.n,
                                p.k,
                                PartOf<const Real>(p.a, 0),
                                PartOf<const Real>(p.b, part),
                                PartOf<Real>(p.c, part),
                                PartOf<const Real>(p.addend, part),
                                p.alpha.real(),
                                p.beta.real()};
      StridedGemm(real, workspace);
      real.a = PartOf<const Real>(p.a, 1);
      real.b = PartOf<const Real>(p.b, 1 - part);
      real.addend = real.c.ReadOnly();
      real.alpha = part == 0 ? -real.alpha : real.alpha;
      real.beta = 1;
      StridedGemm(real, workspace);
    }
  }
}

template <typename T>
void RunPlain(const GemmProblem<T>& first, const GemmBatch& batch, DType dtype) {
  RunPlainMethod(dtype, batch.count, first.m, first.n, first.k, [&] {
    const int64_t threads = ThreadsFor(Shares(batch.count, first.m, first.n, first.k));
    const Partition partition(batch.count, first.m, first.n, threads, {});
    const Scratch<float> workspaces(threads * kGemmWorkspaceFloats);
    ParallelFor(0, threads, 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = partition.FirstBlockOf(begin); i < partition.FirstBlockOf(end); ++i) {
        MultiplyBlock(partition.Block(first, batch, i),
                      workspaces.data() + begin * kGemmWorkspaceFloats);
      }
    });
  });
}

}  // namespace

void Gemm(const FloatProduct& first, const GemmBatch& batch) {
  if (batch.count == 0 || first.m == 0 || first.n == 0) return;
  if (first.k == 0) {
    RunPlain(first.AsProblem(), {batch.count, 0, 0, batch.c_stride, batch.addend_stride},
             DType::kFloat32);
    first.epilogue.Run(first.m, first.n);
    return;
  }
  const auto swapped = [](GemmBatch strides) {
    std::swap(strides.a_stride, strides.b_stride);
    return strides;
  };
  if (first.c.col_stride != 1) {
    Gemm(WithUnitColumnStride(first), first.n == 1 ? batch : swapped(batch));
    return;
  }

  const FloatKernels& kernels = FloatKernels::Best();
  const double shares = Shares(batch.count, first.m, first.n, first.k);
  const auto run = [&](Method method) {
    const int64_t threads = method.split == Method::Split::kOneThread ? 1 : ThreadsFor(shares);
    if (method.transposed) {
      RunMethod(method, kernels, first.Transposed(), swapped(batch), threads);
    } else {
      RunMethod(method, kernels, first, batch, threads);
    }
  };
  const Method preferred = ChooseMethod(first, kernels);
  if (tuning::Chooser::Current() == nullptr) {
    run(preferred);
  } else {
    RunChosenMethod(first, batch.count, preferred, shares >= 2, run);
  }
}

template <typename T>
void Gemm(const GemmProblem<T>& first, const GemmBatch& batch) {
  if constexpr (std::is_same_v<T, float>) {
    Gemm(FloatProduct::Of(first), batch);
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    RunPlain(first, batch, DType::kInt64);
  } else if constexpr (std::is_same_v<T, double>) {
    RunPlain(first, batch, DType::kFloat64);
  } else {
    RunPlain(first, batch, sizeof(T) == 8 ? DType::kComplex64 : DType::kComplex128);
  }
}

template void Gemm(const GemmProblem<float>&, const GemmBatch&);
template void Gemm(const GemmProblem<double>&, const GemmBatch&);
template void Gemm(const GemmProblem<std::complex<float>>&, const GemmBatch&);
template void Gemm(const GemmProblem<std::complex<double>>&, const GemmBatch&);
template void Gemm(const GemmProblem<uint64_t>&, const GemmBatch&);

}  // namespace aoti::shim::cpu
