// Matrix products that return a new, contiguous tensor. Those that add `self` compute
// beta * self + alpha * product, broadcast `self`, and do not read it when `beta` is 0.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor Mm(const Tensor& self, const Tensor& mat2);
Tensor Bmm(const Tensor& self, const Tensor& mat2);
Tensor Mv(const Tensor& self, const Tensor& vec);
Tensor Dot(const Tensor& self, const Tensor& other);

Tensor Addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, double beta, double alpha);
Tensor Addmv(const Tensor& self, const Tensor& mat, const Tensor& vec, double beta, double alpha);
Tensor Baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, double beta,
               double alpha);

// The product is the sum of the batch's products.
Tensor Addbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, double beta,
              double alpha);

// Addmm, and then GELU or ReLU.
Tensor AddmmActivation(const Tensor& self, const Tensor& mat1, const Tensor& mat2, double beta,
                       double alpha, bool use_gelu);

}  // namespace aoti::shim::cpu
