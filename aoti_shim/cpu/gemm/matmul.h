// PyTorch's matrix products, for every dtype that it multiplies and any strides.
//
// `out` must already have the result's sizes and dtype, and may overlap any
// argument. `self` is broadcast, and is not read when `beta` is 0.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// out[m, n] = mat1[m, k] mat2[k, n]
void MmOut(const Tensor& out, const Tensor& mat1, const Tensor& mat2);

// out = beta * self + alpha * mat1 mat2
void AddmmOut(const Tensor& out, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
              double beta, double alpha);

// out[b, m, n] = batch1[b, m, k] batch2[b, k, n]
void BmmOut(const Tensor& out, const Tensor& batch1, const Tensor& batch2);

// out = beta * self + alpha * batch1 batch2
void BaddbmmOut(const Tensor& out, const Tensor& self, const Tensor& batch1, const Tensor& batch2,
                double beta, double alpha);

}  // namespace aoti::shim::cpu
