// Convolution of any kind, as a product with a packed weight.
#pragma once

#include <cstdint>

#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/packed/kernels/finish.h"
#include "aoti_shim/cpu/packed/schedule.h"

namespace aoti::shim::cpu {

// `input` is dense and channels-last, and the rows of `finishing` are the output's pixels. Nothing
// is empty. A weight of int8 takes an input of bytes, less `zero_point`, and sums it exactly. One
// of bfloat16 is multiplied as that, and other floats as float32. A constant is packed only once.
void ConvolvePacked(const Tensor& input, int32_t zero_point, const Tensor& weight,
                    const ConvShape& shape, const Finishing& finishing, Split split);

// Whether it gives each lane of a vector a channel of its own, with several groups side by side.
bool SpreadsGroupsOverLanes(int64_t groups, int64_t group_inputs, int64_t group_outputs);

}  // namespace aoti::shim::cpu
