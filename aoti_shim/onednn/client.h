// Runs oneDNN's kernels on host tensors. The first call loads libaoti_onednn.so.
//
// Callers have checked the shapes. Operands share one dtype, which is float32,
// bfloat16 or float16, and none is empty. `output` is dense and overlaps no other
// operand; the others may have any strides. `bias` may be undefined. A constant
// weight is packed once, and the packed copy lives as long as its storage.
#pragma once

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/onednn/interface.h"

namespace aoti::shim::onednn {

// Loads the library, if it is there.
bool IsInstalled();

// Throws kUnsupported if the library is missing or is from another build.
Library& LoadLibrary();

void Convolve(const Tensor& output, const Tensor& input, const Tensor& weight, const Tensor& bias,
              const Window& window, const Epilogue& epilogue = {});

}  // namespace aoti::shim::onednn
