// Products of 4-bit weights with activations that are quantized to 8 bits on each call.
#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// aten::_dyn_quant_pack_4bit_weight: the weight's bytes, its scales and the optional bias, end
// to end as float32. PyTorch packs this way wherever it does not use Arm's KleidiAI.
Tensor DynQuantPack4BitWeight(const Tensor& weights, const Tensor& scales, const Tensor& bias,
                              int64_t block_size, int64_t in_features, int64_t out_features);

// aten::_dyn_quant_matmul_4bit
Tensor DynQuantMatmul4Bit(const Tensor& input, const Tensor& packed, int64_t block_size,
                          int64_t in_features, int64_t out_features);

}  // namespace aoti::shim::cpu
