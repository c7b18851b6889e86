// Tells from packed int4 weights themselves which processor they were packed on.
#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/quantized/int4_layout.h"

namespace aoti::shim::cpu {

// The layout of `packed`, which is uint8[n, k / 2]: the one that its values show, or else that of
// the running model. Throws kUnsupported if neither is known.
Int4Layout LayoutOf(const Tensor& packed, int64_t group_size);

}  // namespace aoti::shim::cpu
