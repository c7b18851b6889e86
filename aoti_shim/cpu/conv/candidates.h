// The implementations of convolution on float32, bfloat16 and float16, and the choice among them.
#pragma once

#include "aoti_shim/cpu/conv/call.h"

namespace aoti::shim::cpu {

void Convolve(const ConvCall& call);

}  // namespace aoti::shim::cpu
