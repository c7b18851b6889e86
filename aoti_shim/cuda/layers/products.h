// Products of 8-bit factors, and of groups. Their namesakes in cpu/quantized and cpu/grouped give
// the contracts.
#pragma once

#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cuda {

void IntMmOut(const Tensor& out, const Tensor& self, const Tensor& mat2);

Tensor ScaledMm(const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                const Tensor& scale_b, const Tensor& bias, const Tensor& scale_result,
                std::optional<DType> out_dtype);
void ScaledMmOut(const Tensor& out, const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                 const Tensor& scale_b, const Tensor& bias, const Tensor& scale_result,
                 std::optional<DType> out_dtype);

// Each row of the result begins at a multiple of 16 bytes. It waits for `ends`.
Tensor GroupedMm(const Tensor& a, const Tensor& b, const Tensor& ends, const Tensor& bias,
                 std::optional<DType> dtype);

}  // namespace aoti::shim::cuda
