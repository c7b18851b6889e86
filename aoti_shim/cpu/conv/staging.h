// Brings a convolution's tensors into the form that our kernels take, and its result back.
#pragma once

#include "aoti_shim/cpu/conv/call.h"
#include "aoti_shim/cpu/conv/kernels/problem.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// The sizes of a call that is not transposed. The pointers are null.
ConvProblem OutlineOf(const ConvCall& call);

// Calls `kernel` on float32, channels-last operands. Those that are so already are not copied.
void RunStaged(const ConvCall& call, FunctionRef<void(const ConvProblem&)> kernel);

}  // namespace aoti::shim::cpu
