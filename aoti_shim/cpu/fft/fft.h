// Discrete Fourier transforms over the dimensions `dims`, computed in double precision.
//
// `normalization` divides by nothing (0), the root of the signal's size (1), or that size (2).
// Results have the strides that PyTorch gives them on x86-64: the transformed dimensions are
// innermost, and the others keep their order.
#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor FftComplexToComplex(const Tensor& self, IntSpan dims, int64_t normalization, bool forward);

// Forward. If `onesided`, the last of `dims` keeps only its first n / 2 + 1 frequencies.
Tensor FftRealToComplex(const Tensor& self, IntSpan dims, int64_t normalization, bool onesided);

// The inverse of a one-sided transform, whose last dimension had `last_size` samples.
Tensor FftComplexToReal(const Tensor& self, IntSpan dims, int64_t normalization, int64_t last_size);

}  // namespace aoti::shim::cpu
