// The p-norms of differences between rows. `p` is at least 0, and may be infinite.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// From each row of x1[..., m, k] to each of x2[..., n, k], as [..., m, n]. Batches broadcast.
Tensor Cdist(const Tensor& x1, const Tensor& x2, double p);

// From each row of a matrix to each later one, as a vector.
Tensor Pdist(const Tensor& self, double p);

// The gradients of `x1`, with the broadcast batch, and of `self`.
Tensor CdistBackward(const Tensor& grad, const Tensor& x1, const Tensor& x2, double p,
                     const Tensor& distances);
Tensor PdistBackward(const Tensor& grad, const Tensor& self, double p, const Tensor& distances);

}  // namespace aoti::shim::cpu
