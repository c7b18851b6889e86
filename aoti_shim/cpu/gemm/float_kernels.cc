#include "aoti_shim/cpu/gemm/float_kernels.h"

#include <algorithm>
#include <cstdint>

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/gemm/float_kernels.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/gemm/blocked-inl.h"
#include "aoti_shim/cpu/gemm/skinny-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

void Dots(const FloatProduct& p) {
  WithElementType(p.b, [&](auto b) HWY_ATTR { MultiplyByDots(p.AsProblem(), b); });
  p.epilogue.Run(p.m, p.n);
}

void ScaledRows(const FloatProduct& p) {
  WithElementType(p.b, [&](auto b) HWY_ATTR { MultiplyByScaledRows(p.AsProblem(), b); });
  p.epilogue.Run(p.m, p.n);
}

void OnePanel(const FloatProduct& product, float* workspace) {
  GemmProblem<float> p = product.AsProblem();
  PackPanel(p.b, p.k, p.n, workspace);
  p.b = {workspace, PanelStride(p.n), 1};
  MultiplyPanel(p);
  product.epilogue.Run(p.m, p.n);
}

static_assert(kPanelWidth <= kMaxPanelWidth);

constexpr FloatKernels kKernels = {
    .instruction_set = HWY_TARGET <= HWY_AVX3   ? "AVX-512"
                       : HWY_TARGET == HWY_AVX2 ? "AVX2"
                                                : "baseline",
    .lanes = kLanes,
    .tile_rows = kTileRows,
    .panel_width = kPanelWidth,
    .block_depth = HWY_TARGET <= HWY_AVX3 ? 768 : 1024,
    .dot_rows = kDotRows,
    .dot_cols = kDotColumns,
    .dots = Dots,
    .scaled_rows = ScaledRows,
    .one_panel = OnePanel,
    .blocked = MultiplyBlocked,
};

}  // namespace

const FloatKernels* GetFloatKernels() { return &kKernels; }

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(GetFloatKernels);

const FloatKernels& FloatKernels::Best() { return *HWY_DYNAMIC_DISPATCH(GetFloatKernels)(); }

}  // namespace aoti::shim::cpu
#endif
