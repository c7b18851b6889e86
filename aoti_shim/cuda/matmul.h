// Matrix products on a CUDA device. cpu/gemm/matmul.h gives their contracts; here the dtypes are
// float16, bfloat16, float32, float64, complex64 and complex128.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cuda {

void MmOut(const Tensor& out, const Tensor& mat1, const Tensor& mat2);
void AddmmOut(const Tensor& out, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
              double beta, double alpha);
void BmmOut(const Tensor& out, const Tensor& batch1, const Tensor& batch2);
void BaddbmmOut(const Tensor& out, const Tensor& self, const Tensor& batch1, const Tensor& batch2,
                double beta, double alpha);

}  // namespace aoti::shim::cuda
