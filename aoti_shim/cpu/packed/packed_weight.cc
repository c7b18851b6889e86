#include "aoti_shim/cpu/packed/packed_weight.h"

#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <optional>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/threads/parallel.h"
#include "base/ledger.h"

namespace aoti::shim::cpu {
namespace {

float LowHalf(uint32_t word) { return std::bit_cast<float>(word << 16); }
float HighHalf(uint32_t word) { return std::bit_cast<float>(word & 0xFFFF0000); }

// Weight `k` of the output whose words start at `column`, `width` apart.
float WeightAt(const PanelLayout& layout, const uint32_t* column, int64_t width, int64_t k,
               bool as_level) {
  switch (layout.format) {
    case WordFormat::kBFloat16:
      return (k % 2 == 0 ? LowHalf : HighHalf)(column[k / 2 * width]);
    case WordFormat::kInt8:
      return static_cast<int8_t>(column[k / 4 * width] >> (k % 4 * 8));
    case WordFormat::kInt4:
      break;
    case WordFormat::kInt32:
      return static_cast<float>(static_cast<int32_t>(column[k * width]));
    case WordFormat::kFloat32:
      return std::bit_cast<float>(column[k * width]);
  }
  const int64_t group = k / layout.scale_group;
  const uint32_t word = column[(k / 8 + (group + 1) * layout.factor_rows) * width];
  const auto level = static_cast<float>(word >> Int4Shift(k % 8) & 0xF);
  if (as_level) return level;
  // Only weights that were rounded here are asked for in full, and their factors are paired.
  const uint32_t factors = column[group * (layout.scale_group / 8 + 1) * width];
  return (level - 8) * LowHalf(factors) + HighHalf(factors);
}

// Threads that race for it wait, as the original may be gone once one of them has packed it.
struct KeptWeight {
  std::mutex mutex;
  std::atomic<bool> ready = false;
  std::optional<PackedWeight> packed;
};

}  // namespace

PackedWeight::PackedWeight(const PanelLayout& its_layout, PanelPacker packer,
                           const WeightHome* home)
    : layout(its_layout) {
  const size_t bytes = layout.words() * sizeof(uint32_t);
  words = home != nullptr ? home->terms().allocate(bytes) : Storage::AllocateOnHost(bytes);
  const int64_t grain = CeilDiv(kElementGrain, layout.rows() * layout.tiles->panel_cols);
  ParallelFor(0, layout.panels(), grain, [&](int64_t first, int64_t last) {
    for (int64_t panel = first; panel < last; ++panel) {
      packer(panel, {reinterpret_cast<uint32_t*>(words.data()) + layout.OffsetOf(panel),
                     layout.Padded(layout.OutputsOf(panel).size())});
    }
  });
}

void PackPanel(const PanelLayout& layout, const Tensor& weight, int64_t panel, PanelRows to) {
  const PackingKernels& kernels = PackingKernels::Best();
  const IndexRange outputs = layout.OutputsOf(panel);
  const int64_t bytes = weight.element_size();
  kernels.pack({weight.data<std::byte>() + outputs.begin * weight.stride(0) * bytes, bytes,
                outputs.size(), weight.stride(0) * bytes, weight.size(1), weight.stride(1) * bytes},
               to);
  AddTapSums(layout, to);
}

void AddTapSums(const PanelLayout& layout, PanelRows to) {
  if (layout.format != WordFormat::kInt8 || layout.for_digits) return;
  const PackingKernels& kernels = PackingKernels::Best();
  for (int64_t tap = 0; tap < layout.taps; ++tap) {
    kernels.sum_bytes(to.From(tap * layout.tap_steps()), layout.tap_steps(),
                      to.From(layout.steps() + tap).words);
  }
}

Tensor UnpackMatrix(const PackedWeight& packed, bool as_levels) {
  const PanelLayout& layout = packed.layout;
  const int64_t depth = layout.taps > 1 ? layout.steps() * layout.per_word() : layout.tap_depth;
  Tensor matrix = Tensor::Empty(DType::kFloat32, {layout.groups * layout.group_outputs, depth});
  const bool scaled = packed.scales.defined() && !as_levels;
  ParallelFor(0, layout.panels(), 1, [&](int64_t first, int64_t last) {
    for (int64_t panel = first; panel < last; ++panel) {
      const IndexRange outputs = layout.OutputsOf(panel);
      const int64_t width = layout.Padded(outputs.size());
      const uint32_t* column = packed.panels().words + layout.OffsetOf(panel);
      for (int64_t output = outputs.begin; output < outputs.end; ++output, ++column) {
        float* const to = matrix.data<float>() + output * depth;
        for (int64_t k = 0; k < depth; ++k) {
          to[k] = WeightAt(layout, column, width, k, as_levels);
          if (scaled) to[k] *= packed.scales.data<float>()[output];
        }
      }
    }
  });
  return matrix;
}

void RebuildMatrix(const PackedWeight& packed, IntSpan /*options*/, const Tensor& to) {
  Copy(to, UnpackMatrix(packed, /*as_levels=*/false));
}

const PackedWeight& KeepPacked(const Tensor& weight, IntSpan options, MakePacked make,
                               RebuildWeight rebuild) {
  const auto& kept = weight.storage().Derived<std::shared_ptr<KeptWeight>>(
      ViewKey(weight, options).get(), [] { return std::make_shared<KeptWeight>(); });
  if (kept->ready.load(std::memory_order_acquire)) return *kept->packed;

  const std::scoped_lock lock(kept->mutex);
  if (kept->packed) return *kept->packed;
  const timing::Region packing(timing::Phase::kPack);
  if (WeightHome* const home = WeightHome::Of(weight)) {
    home->Pack(weight, [&](const Tensor& readable) -> WeightHome::Unpack {
      kept->packed = make(readable, home);
      if (rebuild == nullptr) return nullptr;
      return [kept, rebuild, options = options.ToVector()](const Tensor& to) {
        rebuild(*kept->packed, options, to);
      };
    });
  } else {
    kept->packed = make(weight, nullptr);
  }
  kept->ready.store(true, std::memory_order_release);
  return *kept->packed;
}

void WithPanels(const PanelLayout& layout, const Tensor& weight,
                FunctionRef<void(const Panels&)> use) {
  if (!weight.is_constant()) {
    const auto pack = [&](int64_t panel, PanelRows to) { PackPanel(layout, weight, panel, to); };
    const PanelPacker packer = pack;
    return use({layout, nullptr, &packer});
  }
  const auto make = [&](const Tensor& readable, const WeightHome* home) {
    return PackedWeight(
        layout, [&](int64_t panel, PanelRows to) { PackPanel(layout, readable, panel, to); }, home);
  };
  use(KeepPacked(weight, {int64_t{layout.for_digits}}, make, RebuildMatrix).panels());
}

}  // namespace aoti::shim::cpu
