#pragma once

#include <aoti/dtype.h>

namespace aoti::shim::cpu {

// Whether PyTorch would convolve `dtype` with oneDNN on this CPU, which decides
// the strides that a model compiled for such a CPU expects.
bool PyTorchUsesOneDnnFor(DType dtype);

}  // namespace aoti::shim::cpu
