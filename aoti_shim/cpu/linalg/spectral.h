// Eigenvalues and singular values. Vectors come back column-major; their signs or phases
// are arbitrary, and need not be PyTorch's. It is an error if an iteration does not converge.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Ascending values, and vectors. `triangle` is the half of `a` to read: "L" or "U".
std::array<Tensor, 2> Eigh(const Tensor& a, std::string_view triangle, bool compute_vectors);

// Complex values in no particular order, and vectors.
std::array<Tensor, 2> Eig(const Tensor& a);
Tensor Eigvals(const Tensor& a);

// U, S and Vh. Only CUDA has drivers to choose from.
std::array<Tensor, 3> Svd(const Tensor& a, bool full_matrices, bool compute_vectors,
                          std::optional<std::string_view> driver);

// Singular values up to max(atol, rtol * the largest) count as zero. The result is contiguous.
Tensor PseudoInverse(const Tensor& a, const std::optional<Tensor>& atol,
                     const std::optional<Tensor>& rtol, bool hermitian);

// The Hermitian square root of the matrix whose lower triangle `a` holds. A negative eigenvalue
// counts as zero. The result is contiguous.
Tensor HermitianSqrt(const Tensor& a);

// U with orthonormal columns and a Hermitian H, whose product is `a`. Both are contiguous.
std::array<Tensor, 2> PolarDecomposition(const Tensor& a);

}  // namespace aoti::shim::cpu
