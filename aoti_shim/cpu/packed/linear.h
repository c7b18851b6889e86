// Linear layers on packed weights: finishing(x[rows, depth] times the transpose of a weight).
#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/packed/digit_product.h"
#include "aoti_shim/cpu/packed/kernels/finish.h"
#include "aoti_shim/cpu/packed/packed_weight.h"

namespace aoti::shim::cpu {

// A smaller weight of floats is never packed or rounded.
inline constexpr int64_t kLeastPackedWeight = 16 * 1024;

// Whether the precision has fewer bits than a weight of floats.
bool Rounds(DType dtype, Precision precision);

// Makes the packed copy of a weight of floats now, if its products would keep one. `weight` is
// [outputs, depth].
void PrepareLinear(const Tensor& weight);

// Whether a layer of floats is for FloatLinear, rather than for the kernels that pack nothing.
bool SuitsFloatLinear(int64_t rows, const Tensor& weight);
void FloatLinear(const Tensor& x, const Tensor& weight, Finishing finishing);

// Multiplies the weight's own elements. One of int8 takes an `x` of bytes, less `zero_point`, and
// sums exactly. One of float32 or bfloat16 takes floats.
void PlainLinear(const Tensor& x, int32_t zero_point, const Tensor& weight,
                 const Finishing& finishing);

// Floats times int8 or int4 panels, where no size is 0. `weight` is what those came from.
void WeightOnlyLinear(const Tensor& x, const Tensor& weight, const Panels& panels,
                      const Finishing& finishing);

}  // namespace aoti::shim::cpu
