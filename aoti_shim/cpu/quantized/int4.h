// Matrix products with the 4-bit weights that int4_layout.h describes.
#pragma once

#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/quantized/int4_layout.h"

namespace aoti::shim::cpu {

// Packs an int32 weight[n, k] of numbers in [0, 15] into uint8[n, k / 2].
Tensor PackInt4(const Tensor& weight, Int4Layout layout);

// self[m, k] times the transpose of a packed weight, where q stands for (q - 8) * scale + zero.
// `scales_and_zeros` is [k / group_size, n, 2]. Without a layout, it uses LayoutOf.
Tensor MultiplyInt4(const Tensor& self, const Tensor& packed, int64_t group_size,
                    const Tensor& scales_and_zeros, std::optional<Int4Layout> known_layout);

// aten::_convert_weight_to_int4pack_for_cpu, whose second argument has no effect.
inline Tensor ConvertWeightToInt4Pack(const Tensor& weight, int64_t /*inner_k_tiles*/) {
  return PackInt4(weight, Int4LayoutScope::Current().value_or(HostInt4Layout()));
}

// aten::_weight_int4pack_mm_for_cpu
inline Tensor WeightInt4PackMm(const Tensor& self, const Tensor& packed, int64_t group_size,
                               const Tensor& scales_and_zeros) {
  return MultiplyInt4(self, packed, group_size, scales_and_zeros, std::nullopt);
}

}  // namespace aoti::shim::cpu
