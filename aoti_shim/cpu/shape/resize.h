// Operators that change which elements a tensor views. They change `self` alone: other views of
// its storage, and other handles to it, stay as they are.
#pragma once

#include <aoti/device.h>

#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Views the storage densely as `sizes`. One that is too small is replaced by a copy that goes on
// with zeros.
void ResizeInPlace(Tensor& self, IntSpan sizes, std::optional<MemoryFormat> format);
void ResizeAsInPlace(Tensor& self, const Tensor& other, std::optional<MemoryFormat> format);

// Makes `self` the same view as `source`.
void SetSource(Tensor& self, const Tensor& source);

}  // namespace aoti::shim::cpu
