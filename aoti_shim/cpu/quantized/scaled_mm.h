// Products of float8 matrices.
#pragma once

#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// aten::_scaled_mm. The scales are single numbers, or [m, 1] and [1, n]. `bias` and
// `scale_result` may be undefined; the latter divides a float8 `out_dtype`'s result.
Tensor ScaledMm(const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                const Tensor& scale_b, const Tensor& bias, const Tensor& scale_result,
                std::optional<DType> out_dtype);

void ScaledMmOut(const Tensor& out, const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                 const Tensor& scale_b, const Tensor& bias, const Tensor& scale_result,
                 std::optional<DType> out_dtype);

}  // namespace aoti::shim::cpu
