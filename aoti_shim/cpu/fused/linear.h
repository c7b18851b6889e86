// The linear layers of frozen models, for float32, bfloat16 and float16.
//
// The weight is [N, K], the input [..., K], and the result a contiguous [..., N].
// `bias` may be undefined.
#pragma once

#include <string_view>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/post_ops/activation.h"

namespace aoti::shim::cpu {

// mkldnn::_linear_pointwise
Tensor LinearPointwise(const Tensor& input, const Tensor& weight, const Tensor& bias,
                       Activation activation);

// mkldnn::_linear_pointwise.binary
Tensor LinearBinary(const Tensor& input, const Tensor& other, const Tensor& weight,
                    const Tensor& bias, std::string_view binary);

}  // namespace aoti::shim::cpu
