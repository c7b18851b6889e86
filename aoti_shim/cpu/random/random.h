// Operators that draw from Generator::Current(). Each Fill overwrites `out` in
// the order of its memory, and returns it.
//
// Uniform, normal, integer and permutation draws are PyTorch's own for the same
// seed. Its builds with MKL take Bernoulli and exponential draws from MKL, so
// those agree only in distribution.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor FillUniform(const Tensor& out, double from, double to);
Tensor FillNormal(const Tensor& out, double mean, double deviation);
Tensor FillExponential(const Tensor& out, double rate);
// In [low, high).
Tensor FillRandomIntegers(const Tensor& out, int64_t low, int64_t high);
// 1 with the probability that `p` holds, broadcast to `out`; otherwise 0.
Tensor FillBernoulli(const Tensor& out, const Tensor& p);
// `out` has rank 1.
Tensor FillPermutation(const Tensor& out);

// The scaled input and the mask of what was kept. It trains unless told otherwise.
std::array<Tensor, 2> Dropout(const Tensor& input, double p, std::optional<bool> train);

}  // namespace aoti::shim::cpu
