// Layer, group and batch normalisation. Each brings sets of elements to a mean of 0 and a variance
// of 1, and then applies an optional weight and bias.
//
// They return the result, and each set's mean and reciprocal standard deviation.
#pragma once

#include <array>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

using OptionalTensor = std::optional<Tensor>;

std::array<Tensor, 3> LayerNorm(const Tensor& input, IntSpan normalized_shape,
                                const OptionalTensor& weight, const OptionalTensor& bias,
                                double eps);

std::array<Tensor, 3> GroupNorm(const Tensor& input, const OptionalTensor& weight,
                                const OptionalTensor& bias, int64_t batch, int64_t channels,
                                int64_t pixels, int64_t groups, double eps);

// In `training`, it uses the batch's own statistics, and moves the running ones, if any, toward
// them. Otherwise it uses the running ones, and the last two results are empty.
std::array<Tensor, 3> BatchNorm(const Tensor& input, const OptionalTensor& weight,
                                const OptionalTensor& bias, const OptionalTensor& running_mean,
                                const OptionalTensor& running_var, bool training, double momentum,
                                double eps);

// The gradients of the input, the weight and the bias. One that is not `wanted` is undefined.
std::array<Tensor, 3> LayerNormBackward(const Tensor& grad, const Tensor& input,
                                        IntSpan normalized_shape, const Tensor& mean,
                                        const Tensor& rstd, const OptionalTensor& weight,
                                        const OptionalTensor& bias, std::array<bool, 3> wanted);
std::array<Tensor, 3> GroupNormBackward(const Tensor& grad, const Tensor& input, const Tensor& mean,
                                        const Tensor& rstd, const OptionalTensor& weight,
                                        int64_t batch, int64_t channels, int64_t pixels,
                                        int64_t groups, std::array<bool, 3> wanted);

}  // namespace aoti::shim::cpu
