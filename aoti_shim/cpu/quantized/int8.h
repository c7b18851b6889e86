// Matrix products with int8 weights.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// aten::_int_mm.out
void IntMmOut(const Tensor& out, const Tensor& self, const Tensor& mat2);

// aten::_weight_int8pack_mm: self[m, k] times the transpose of weight[n, k], times scales[n].
Tensor WeightInt8PackMm(const Tensor& self, const Tensor& weight, const Tensor& scales);

}  // namespace aoti::shim::cpu
