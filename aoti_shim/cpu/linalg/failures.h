// Turns a factorisation's failure into an error.
#pragma once

#include <string_view>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// These throw unless `info`, an int32 for each matrix, is all zeros.
void CheckInvertible(const Tensor& info);
void CheckPositiveDefinite(const Tensor& info);

// torch._linalg_check_errors, by which a model checks the `info` of the function `api_name`.
void CheckLinalgErrors(const Tensor& info, std::string_view api_name, bool is_matrix);

// Throws if a working matrix has a zero on its diagonal.
void CheckDiagonal(const Tensor& triangle);

}  // namespace aoti::shim::cpu
