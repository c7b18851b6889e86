// Brings a convolution's tensors into the form that our kernels take, and its result back.
#pragma once

#include <array>

#include "aoti_shim/cpu/conv/call.h"
#include "aoti_shim/cpu/conv/kernels/problem.h"
#include "aoti_shim/cpu/packed/schedule.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

std::array<ConvAxis, 3> AxesOf(const Tensor& input, const Tensor& weight, const ConvShape& shape);

// `images` as dense and channels-last `dtype`: themselves, if they already are. Not for float64.
Tensor ToChannelsLast(const Tensor& images, DType dtype);

// The sizes of a call that is not transposed. The pointers are null.
ConvProblem OutlineOf(const ConvCall& call);

// Calls `kernel` on float32, channels-last operands. Those that are so already are not copied.
void RunStaged(const ConvCall& call, FunctionRef<void(const ConvProblem&)> kernel);

// Calls ConvolvePacked on channels-last operands.
void RunPacked(const ConvCall& call, Split split);

}  // namespace aoti::shim::cpu
