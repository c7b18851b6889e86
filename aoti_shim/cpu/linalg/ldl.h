// The factorisation L D L^T of a symmetric matrix, or L D L^H of a Hermitian one, with the pivoting
// of Bunch and Kaufman. D has blocks of one or two rows.
//
// The factors are stored as LAPACK's sytrf stores them in a lower triangle. A pivot is a row number
// from 1, and is negative for both rows of a block of two.
#pragma once

#include <array>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The factors, the int32 pivots, and `info`: 0, or where D has its first zero, from 1.
std::array<Tensor, 3> LdlFactorEx(const Tensor& a, bool hermitian, bool check_errors);

Tensor LdlSolve(const Tensor& factors, const Tensor& pivots, const Tensor& b, bool hermitian);

}  // namespace aoti::shim::cpu
