#include "aoti_shim/cpu/gemm/methods.h"

#include <algorithm>

#include "aoti_shim/cpu/gemm/serial_gemm.h"

namespace aoti::shim::cpu {
namespace {

using enum Method::Kernel;

// With so few rows, packing is most of the work.
constexpr int64_t kFewRows = 16;

bool CanTakeDots(const FloatProduct& p, bool transposed) {
  return p.a.col_stride == 1 && p.b.row_stride == 1 && (transposed ? p.b : p.a).IsFloat32();
}

bool CanScaleRows(const FloatProduct& p) {
  return p.b.col_stride == 1 && p.m <= kMaxSkinnyRows && p.a.IsFloat32();
}

// Each thread's sums must fit its workspace, and be few beside the terms that make them.
bool CanSplitInner(const FloatProduct& p) {
  return p.m * p.n <= kGemmWorkspaceFloats && p.k >= 256;
}

bool FitsOnePanel(const FloatProduct& p, const FloatKernels& kernels) {
  return p.n <= kernels.panel_width && p.k <= kernels.block_depth && p.m <= kFewRows &&
         p.a.IsFloat32() && p.b.IsFloat32();
}

// Estimates the time of the blocked kernel for each step of k, in multiply-adds.
double BlockedCost(const FloatProduct& p, const FloatKernels& kernels) {
  constexpr double kMoveCost = 16;  // Of packing or transposing an element.
  const auto rows = static_cast<double>((p.m + 3) & -4);
  const auto cols = static_cast<double>((p.n + kernels.lanes - 1) & -kernels.lanes);
  double moves = cols;
  if (p.c.col_stride != 1) {
    moves += rows * cols / static_cast<double>(std::min(p.k, kernels.block_depth));
  }
  // Stepping across the rows of `a` misses the cache at every step.
  if (p.a.col_stride > 1) moves += 4 * rows;
  return rows * cols + kMoveCost * moves;
}

}  // namespace

int64_t Method::MaxDepth(const FloatKernels& kernels) const {
  if (depth == Depth::kUsual) return kernels.block_depth;
  return depth == Depth::kShallow ? kShallowBlock : kDeepBlock;
}

bool Method::Suits(const FloatProduct& product, const FloatKernels& kernels) const {
  constexpr int64_t kMostDotRows = 32;
  switch (kernel) {
    case kDots:
      return CanTakeDots(product, transposed) &&
             (transposed ? product.n : product.m) <= kMostDotRows;
    case kScaledRows:
      return CanScaleRows(product) && (split != Split::kInner || CanSplitInner(product));
    case kOnePanel:
      return FitsOnePanel(product, kernels);
    case kBlocked:
      break;
  }
  // Another depth counts only where it changes the blocks.
  return depth == Depth::kUsual ||
         std::min(product.k, MaxDepth(kernels)) != std::min(product.k, kernels.block_depth);
}

void Method::Run(const FloatProduct& product, const FloatKernels& kernels, float* workspace,
                 StripQueue& queue) const {
  switch (kernel) {
    case kDots:
      return kernels.dots(product);
    case kScaledRows:
      return kernels.scaled_rows(product);
    case kOnePanel:
      return kernels.one_panel(product, workspace);
    case kBlocked:
      return kernels.blocked(product, MaxDepth(kernels), workspace, queue);
  }
}

Method ChooseMethod(const FloatProduct& p, const FloatKernels& kernels) {
  // Long dot products also beat a panel whose one vector is half empty.
  const int64_t max_dot_rows = std::max(kMaxSkinnyRows, p.k >= 256 ? kernels.lanes / 2 : 0);
  if (p.m <= max_dot_rows && CanTakeDots(p, false)) return {kDots};
  if (p.n <= max_dot_rows && CanTakeDots(p, true)) return {kDots, true};
  if (CanScaleRows(p)) {
    // Whole rows make longer streams than parts of rows do.
    return {.kernel = kScaledRows,
            .split = CanSplitInner(p) ? Method::Split::kInner : Method::Split::kByShape};
  }
  if (FitsOnePanel(p, kernels)) return {kOnePanel};
  // For a linear layer the transposed form wins: it packs the activations, not the weights.
  if (BlockedCost(p.Transposed(), kernels) < BlockedCost(p, kernels)) return {kBlocked, true};
  const bool shallow = p.m <= kFewRows && p.b.col_stride == 1 && p.k > kShallowBlock;
  return {kBlocked, false, shallow ? Method::Depth::kShallow : Method::Depth::kUsual};
}

}  // namespace aoti::shim::cpu
