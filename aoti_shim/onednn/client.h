// Runs oneDNN's kernels on host tensors. The first call loads libaoti_onednn.so.
//
// Callers have checked the shapes. Operands share one dtype, which is float32,
// bfloat16 or float16, and none is empty. `output` is dense and overlaps no other
// operand; the others may have any strides. `bias` may be undefined. A constant
// weight is packed once, and the packed copy lives as long as its storage.
#pragma once

#include <string>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/onednn/interface.h"

namespace aoti::shim::onednn {

// Throws kUnsupported if the library is missing or is from another build.
Library& LoadLibrary();

void Convolve(const Tensor& output, const Tensor& input, const Tensor& weight, const Tensor& bias,
              const Window& window, const Epilogue& epilogue = {});

// The implementation that Convolve would run.
std::string DescribeConvolution(const Tensor& output, const Tensor& input, const Tensor& weight,
                                const Tensor& bias, const Window& window);

}  // namespace aoti::shim::onednn
