// The activation functions of neural networks.
#pragma once

#include <array>
#include <string_view>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// These take integers too.
Tensor Relu(const Tensor& self);
Tensor Hardtanh(const Tensor& self, Number min, Number max);
// `value` where `self` does not exceed `threshold`.
Tensor Threshold(const Tensor& self, Number threshold, Number value);
// It turns them into float32.
Tensor Sigmoid(const Tensor& self);

Tensor Elu(const Tensor& self, Number alpha, Number scale, Number input_scale);
Tensor Celu(const Tensor& self, Number alpha);
// `approximate` is "none" or "tanh".
Tensor Gelu(const Tensor& self, std::string_view approximate);
// The first half along `dim`, times the sigmoid of the second.
Tensor Glu(const Tensor& self, int64_t dim);
Tensor Hardsigmoid(const Tensor& self);
Tensor Hardswish(const Tensor& self);
Tensor LeakyRelu(const Tensor& self, Number slope);
// LeakyRelu with slopes that are broadcast.
Tensor Prelu(const Tensor& self, const Tensor& slopes);
// The result, and exp(-|self|).
std::array<Tensor, 2> LogSigmoid(const Tensor& self);
Tensor Mish(const Tensor& self);
Tensor Silu(const Tensor& self);
Tensor Softplus(const Tensor& self, Number beta, Number threshold);
Tensor Softshrink(const Tensor& self, Number lambda);

// `grad` where `self` is farther than `lambda` from zero. Also the gradient of softshrink.
Tensor HardshrinkBackward(const Tensor& grad, const Tensor& self, Number lambda);

}  // namespace aoti::shim::cpu
