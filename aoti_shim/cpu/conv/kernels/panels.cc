// Convolution as a matrix product whose left operand, the patches of the input, is never built.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/cpu/conv/kernels/patches.h"
#include "aoti_shim/cpu/conv/kernels/shares.h"
#include "base/fail.h"

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/conv/kernels/panels.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/conv/kernels/tile-inl.h"
#include "aoti_shim/cpu/conv/kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace conv {
namespace {

// One panel stays in the level-1 cache while a block of rows passes it. The rows, and all the
// panels that are packed at a time, stay in the level-2 cache.
constexpr int64_t kMaxDepth = HWY_TARGET <= HWY_AVX3 ? 128 : 320;
constexpr int64_t kMaxBlockRows = 20 * kMaxRows;
constexpr int64_t kPackedFloats = int64_t{HWY_TARGET <= HWY_AVX3 ? 96 : 40} * 1024;

class PanelConvolution {
 public:
  explicit PanelConvolution(const ConvProblem& problem)
      : p_(problem),
        patches_(problem),
        group_panels_(CeilDiv(problem.group_outputs, kPanelCols)),
        depth_(problem.taps() * problem.group_inputs),
        block_depth_(CeilDiv(CeilDiv(depth_, CeilDiv(depth_, kMaxDepth)), kFloatsPerLine) *
                     kFloatsPerLine) {}

  void Run(ConvSplit split) const {
    const int64_t pixels = p_.output_pixels();
    const int64_t panels = p_.groups * group_panels_;
    const double work = static_cast<double>(pixels * panels) * kPanelCols * depth_;
    ForEachShare(pixels, panels, work, split, std::min(kPackedFloats, panels * panel_floats()),
                 [this](const Share& share) { Solve(share); });
  }

 private:
  int64_t panel_floats() const { return block_depth_ * kPanelCols; }

  // The output channels of a panel. No panel spans two groups.
  IndexRange ChannelsOf(int64_t panel) const {
    const int64_t group = panel / group_panels_;
    const int64_t first = group * p_.group_outputs + panel % group_panels_ * kPanelCols;
    return {first, std::min(first + kPanelCols, (group + 1) * p_.group_outputs)};
  }

  void Solve(const Share& share) const {
    const int64_t blocks = CeilDiv(share.panels.size(), kPackedFloats / panel_floats());
    for (int64_t block = 0; block < blocks; ++block) {
      for (int64_t k = 0; k < depth_; k += block_depth_) {
        Accumulate({share.rows, share.panels.Part(block, blocks), share.workspace}, k);
      }
    }
  }

  // Adds the block of taps from `k`, for panels that fit the workspace.
  void Accumulate(const Share& share, int64_t k) const {
    const bool last = k + block_depth_ >= depth_;
    const int64_t row_blocks = CeilDiv(share.rows.size(), kMaxBlockRows);
    // Panels that are used only once all go through the same few cache lines.
    const int64_t packed_stride = row_blocks > 1 ? panel_floats() : 0;
    const float* const addend = k == 0 ? p_.residual : p_.output;
    std::array<int64_t, kMaxBlockRows> offsets;
    PanelProduct product = {.rows = offsets.data(),
                            .taps = patches_.taps() + k,
                            .depth = std::min(block_depth_, depth_ - k),
                            .output_stride = p_.outputs(),
                            .clamp = last ? Clamp::Of(p_.activation) : Clamp{},
                            .next_stride = depth_};

    for (int64_t block = 0; block < row_blocks; ++block) {
      const IndexRange rows = share.rows.Part(block, row_blocks);
      const RowTiling tiling(rows.size());
      const int64_t first_output = rows.begin * p_.outputs();
      patches_.Locate(rows, offsets.data());
      float* packed = share.workspace;
      for (int64_t panel = share.panels.begin; panel < share.panels.end; ++panel) {
        const IndexRange channels = ChannelsOf(panel);
        product.next_rows = 0;
        if (block == 0) {
          TransposePadded(p_.weight + channels.begin * depth_ + k, depth_, channels.size(),
                          product.depth, packed, kPanelCols);
          LookAhead(share.panels, panel, k, product);
        }
        product.input = patches_.input() + panel / group_panels_ * p_.group_inputs;
        product.panel = packed;
        product.cols = channels.size();
        product.bias = k == 0 && p_.bias != nullptr ? p_.bias + channels.begin : nullptr;
        product.addend = addend != nullptr ? addend + first_output + channels.begin : nullptr;
        product.output = p_.output + first_output + channels.begin;
        tiling.Multiply(product);
        packed += packed_stride;
      }
      if (!last) continue;
      const int64_t first = ChannelsOf(share.panels.begin).begin;
      ActivateUnlessClamp(p_.activation, p_.output + first_output + first, rows.size(),
                          ChannelsOf(share.panels.end - 1).end - first, p_.outputs());
    }
  }

  // Points `product` at the weights that are packed after those of `panel` from `k`.
  void LookAhead(IndexRange panels, int64_t panel, int64_t k, PanelProduct& product) const {
    int64_t next_panel = panel + 1;
    if (next_panel == panels.end) {
      k += block_depth_;
      if (k < depth_) next_panel = panels.begin;
      if (k >= depth_) k = 0;
    }
    if (next_panel == p_.groups * group_panels_) return;
    const IndexRange channels = ChannelsOf(next_panel);
    product.next = p_.weight + channels.begin * depth_ + k;
    product.next_rows = channels.size();
  }

  const ConvProblem& p_;
  Patches patches_;
  int64_t group_panels_;
  int64_t depth_;
  int64_t block_depth_;
};

}  // namespace
}  // namespace conv

void ConvolveByPanels(const ConvProblem& problem, ConvSplit split) {
  conv::PanelConvolution(problem).Run(split);
}

std::string DescribePanels() {
  return Concat("implicit GEMM, tiles of ", conv::kMaxRows, " x ", conv::kPanelCols, ", depth ",
                conv::kMaxDepth, ", ", hwy::TargetName(HWY_TARGET), ", weights packed in cache");
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(ConvolveByPanels);
HWY_EXPORT(DescribePanels);

void ConvolveByPanels(const ConvProblem& problem, ConvSplit split) {
  HWY_DYNAMIC_DISPATCH(ConvolveByPanels)(problem, split);
}

std::string DescribePanels() { return HWY_DYNAMIC_DISPATCH(DescribePanels)(); }

}  // namespace aoti::shim::cpu
#endif
