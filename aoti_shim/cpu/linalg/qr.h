// The QR factorisation, with LAPACK's reflectors and so its signs. Matrices come back
// column-major.
#pragma once

#include <array>
#include <string_view>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// R with the reflectors below its diagonal, and their scales `tau`.
std::array<Tensor, 2> Geqrf(const Tensor& a);

// Multiplies `other` by Q, or by its adjoint if `transpose`.
Tensor Ormqr(const Tensor& reflectors, const Tensor& tau, const Tensor& other, bool left,
             bool transpose);

// The first columns of Q, as many as `reflectors` has.
Tensor HouseholderProduct(const Tensor& reflectors, const Tensor& tau);

// Q and R. `mode` is "reduced", "complete" or "r".
std::array<Tensor, 2> Qr(const Tensor& a, std::string_view mode);

}  // namespace aoti::shim::cpu
