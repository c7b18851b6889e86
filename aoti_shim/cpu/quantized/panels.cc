#include "aoti_shim/cpu/quantized/panels.h"

#include <algorithm>

#include "aoti_shim/cpu/gemm/serial_gemm.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kTileRows = 256;

template <typename Sum>
void AddTile(const GemmProblem<float>& tile, Sum* sums, int64_t stride) {
  const int64_t cols = tile.n;
  for (int64_t i = 0; i < tile.m; ++i, sums += stride) {
    const float* const parts = &tile.c(i, 0);
#pragma omp simd
    for (int64_t j = 0; j < cols; ++j) AddPartialSum(parts[j], sums[j]);
  }
}

}  // namespace

int64_t ProductGrain(int64_t multiply_adds) {
  return CeilDiv(4 * kElementGrain, std::max<int64_t>(multiply_adds, 1));
}

void AddPanelProducts(const Tensor& sums, const Tensor& x, int64_t width, PanelReader read) {
  const int64_t m = x.size(0);
  const int64_t k = x.size(1);
  const int64_t n = sums.size(1);
  const Matrix<const float> a = {x.data<float>(), x.stride(0), x.stride(1)};
  const int64_t strips = CeilDiv(n, width);
  const auto multiply = [&](int64_t first, int64_t last) {
    const Tensor scratch =
        Tensor::Empty(DType::kFloat32, {kGemmWorkspaceFloats + (kExactDepth + kTileRows) * width});
    auto* const workspace = scratch.data<float>();
    float* const buffer = workspace + kGemmWorkspaceFloats;
    for (int64_t task = first; task < last; ++task) {
      const int64_t row = task / strips * kTileRows;
      const int64_t col = task % strips * width;
      GemmProblem<float> tile = {.m = std::min(kTileRows, m - row),
                                 .n = std::min(width, n - col),
                                 .c = {buffer + kExactDepth * width, width, 1}};
      for (int64_t depth = 0; depth < k; depth += kExactDepth) {
        tile.k = std::min(kExactDepth, k - depth);
        tile.a = a.From(row, depth);
        tile.b = read({depth, tile.k, col, tile.n}, buffer);
        SerialGemm(tile, workspace);
        if (sums.dtype() == DType::kInt32) {
          AddTile(tile, sums.data<int32_t>() + row * n + col, n);
        } else {
          AddTile(tile, sums.data<float>() + row * n + col, n);
        }
      }
    }
  };
  ParallelFor(0, CeilDiv(m, kTileRows) * strips, ProductGrain(std::min(m, kTileRows) * k * width),
              multiply);
}

}  // namespace aoti::shim::cpu
