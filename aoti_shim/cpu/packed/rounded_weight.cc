#include "aoti_shim/cpu/packed/rounded_weight.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kInt4Group = 64;

PanelLayout LayoutFor(const Tensor& weight, Precision precision) {
  PanelLayout layout = {WordFormat::kBFloat16, weight.size(0), weight.size(1)};
  if (precision == Precision::kBFloat16) return layout;
  layout.for_digits = true;
  layout.format = precision == Precision::kInt8 ? WordFormat::kInt8 : WordFormat::kInt4;
  if (precision == Precision::kInt4) {
    layout.scale_group = kInt4Group;
    layout.factor_rows = 1;
  }
  return layout;
}

PackedWeight Round(const Tensor& weight, Precision precision, const WeightHome* home) {
  const PanelLayout layout = LayoutFor(weight, precision);
  const int64_t depth = layout.steps() * layout.per_word();
  const Tensor scales = precision == Precision::kInt8
                            ? Tensor::Empty(DType::kFloat32, {layout.Padded(weight.size(0))})
                            : Tensor();
  const PackingKernels& kernels = PackingKernels::Best();
  const auto round_panel = [&](int64_t panel, PanelRows to) {
    const Scratch<uint32_t> floats(depth * to.width);
    const PanelRows from = {floats.data(), to.width};
    const IndexRange outputs = layout.OutputsOf(panel);
    const PanelLayout wide = {WordFormat::kFloat32, outputs.size(), weight.size(1)};
    PackPanel(wide, Cast(Narrow(weight, 0, outputs.begin, outputs.size()), DType::kFloat32), 0,
              from);
    std::fill(from.From(weight.size(1)).words, from.From(depth).words, 0);
    if (precision == Precision::kBFloat16) return kernels.round_to_bfloat16(from, depth, to);
    if (precision == Precision::kInt8) {
      return kernels.round_to_int8(from, depth, to, scales.data<float>() + outputs.begin);
    }
    for (int64_t k = 0; k < depth; k += kInt4Group, to = to.From(1 + kInt4Group / 8)) {
      kernels.round_to_int4(from.From(k), std::min(kInt4Group, weight.size(1) - k),
                            std::min(kInt4Group, depth - k), to);
    }
  };
  PackedWeight packed(layout, round_panel, home);
  packed.scales = scales;
  return packed;
}

bool HoldsOnlyInt8(const Tensor& weight) {
  const bool by_rows = weight.stride(1) <= weight.stride(0);
  const Tensor lines = by_rows ? weight : Transpose(weight, 0, 1);
  std::atomic<bool> holds = true;
  ParallelFor(
      0, lines.size(0), CeilDiv(kElementGrain, lines.size(1)), [&](int64_t first, int64_t last) {
        const int64_t count = lines.size(1);
        const int64_t step = lines.stride(1);
        for (int64_t line = first; line < last && holds; ++line) {
          const uint16_t* const bits = lines.data<uint16_t>() + line * lines.stride(0);
          for (int64_t i = 0; i < count; ++i) {
            const auto x = std::bit_cast<float>(uint32_t{bits[i * step]} << 16);
            if (x >= INT8_MIN && x <= INT8_MAX && x == static_cast<float>(static_cast<int>(x)))
              continue;
            holds = false;
            return;
          }
        }
      });
  return holds;
}

PackedWeight PackLosslessly(const Tensor& weight, const WeightHome* home) {
  const bool narrow = weight.dtype() == DType::kBFloat16;
  const bool integers = narrow && HoldsOnlyInt8(weight);
  PanelLayout layout = LayoutFor(weight, integers ? Precision::kInt8 : Precision::kBFloat16);
  if (!narrow) layout.format = WordFormat::kFloat32;
  const auto pack = [&](int64_t panel, PanelRows to) {
    if (!integers) return PackPanel(layout, weight, panel, to);
    const IndexRange outputs = layout.OutputsOf(panel);
    PanelLayout single = layout;
    single.group_outputs = outputs.size();
    PackPanel(single, Cast(Narrow(weight, 0, outputs.begin, outputs.size()), DType::kInt8), 0, to);
  };
  return {layout, pack, home};
}

}  // namespace

const PackedWeight& KeepLossless(const Tensor& weight) {
  const auto make = [](const Tensor& readable, const WeightHome* home) {
    return PackLosslessly(readable, home);
  };
  return KeepPacked(weight, {static_cast<int64_t>(Precision::kExact), 0}, make, RebuildMatrix);
}

const PackedWeight& KeepRounded(const Tensor& weight, Precision precision) {
  // Such a layer scores a vocabulary, and its errors reach the result undiluted.
  constexpr int64_t kLeastVocabulary = 16 * 1024;
  if (weight.size(0) >= std::max(kLeastVocabulary, 8 * weight.size(1))) {
    precision = std::min(precision, Precision::kInt8);
  }
  const auto make = [&](const Tensor& readable, const WeightHome* home) {
    return Round(readable, precision, home);
  };
  // No other packed form of a matrix has two options.
  return KeepPacked(weight, {static_cast<int64_t>(precision), 0}, make, RebuildMatrix);
}

}  // namespace aoti::shim::cpu
