#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cuda {

// DeviceBackend::Copy. Strides may be negative. A copy within one device is enqueued on its current
// stream, and so is filling from one host value. Any other is complete when this returns.
void CopyWithDevice(const Tensor& destination, const Tensor& source);

// Adds `source`, broadcast, to a tensor of real floats on the same device.
void AddInPlace(const Tensor& destination, const Tensor& source);

}  // namespace aoti::shim::cuda
