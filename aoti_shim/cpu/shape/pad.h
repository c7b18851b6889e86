#pragma once

#include <optional>
#include <string_view>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// `pad` holds a count before and a count after for each padded dimension, from the
// last one backward. A negative count crops. `mode` is "constant", which alone
// takes a `value`, "reflect", "replicate" or "circular".
Tensor Pad(const Tensor& self, IntSpan pad, std::string_view mode, std::optional<double> value);

Tensor ConstantPad(const Tensor& self, IntSpan pad, Number value);

// The gradient of `self` in the mode "replicate".
Tensor ReplicationPadBackward(const Tensor& grad, const Tensor& self, IntSpan pad);

}  // namespace aoti::shim::cpu
