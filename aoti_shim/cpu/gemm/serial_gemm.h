// Matrix products on the calling thread, for kernels that divide their own work.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "aoti_shim/cpu/simd/gemm_problem.h"

namespace aoti::shim::cpu {

// An upper bound: a small product touches only the start of its workspace.
inline constexpr int64_t kGemmWorkspaceFloats = int64_t{160} * 1024;

// The tuned product. `c` must be contiguous along its rows or its columns.
// `workspace` holds kGemmWorkspaceFloats, aligned to 64 bytes. Allocates nothing.
void SerialGemm(const GemmProblem<float>& problem, float* workspace);

// The product for any element type and any strides, in plain C++.
template <typename T>
void PlainGemm(const GemmProblem<T>& p) {
  constexpr int64_t kRows = 32;
  constexpr int64_t kCols = 8;
  constexpr int64_t kDepth = 128;
  using Line = std::array<T, kCols>;
  std::array<Line, kDepth> panel{};
  for (int64_t col = 0; col < p.n; col += kCols) {
    for (int64_t row = 0; row < p.m; row += kRows) {
      const auto block = p.Block(row, std::min(kRows, p.m - row), col, std::min(kCols, p.n - col));
      std::array<Line, kRows> sums{};
      for (int64_t first = 0; first < p.k; first += kDepth) {
        const int64_t depth = std::min(kDepth, p.k - first);
        for (int64_t k = 0; k < depth; ++k) {
          for (int64_t j = 0; j < block.n; ++j) panel[k][j] = block.b(first + k, j);
        }
        for (int64_t i = 0; i < block.m; ++i) {
          Line line = sums[i];
          for (int64_t k = 0; k < depth; ++k) {
            const T scalar = block.a(i, first + k);
#pragma GCC unroll 8
            for (int64_t j = 0; j < kCols; ++j) line[j] += scalar * panel[k][j];
          }
          sums[i] = line;
        }
      }
      for (int64_t i = 0; i < block.m; ++i) {
        for (int64_t j = 0; j < block.n; ++j) block.Finish(i, j, sums[i][j]);
      }
    }
  }
}

}  // namespace aoti::shim::cpu
