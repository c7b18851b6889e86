// Crosses between tensors and DLPack without copying elements.
#pragma once

#include <dlpack/dlpack.h>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim {

DLDevice ToDLDevice(Device device);
// Pinned memory counts as the CPU's. Throws for a kind of device that is not supported.
Device FromDLDevice(DLDevice device);

// Describes `tensor`, borrowing its sizes and strides.
DLTensor DescribeAsDLPack(const Tensor& tensor);

// The result keeps the elements alive until its deleter is called.
DLManagedTensorVersioned* ExportToDLPack(Tensor tensor);

// Whether ExportToDLPack made `tensor`.
bool IsExported(const DLManagedTensorVersioned& tensor);

// Validates a description from outside and views its memory, which the caller
// keeps alive. Unlike any other Tensor, the result may have negative strides or
// be misaligned: unless IsAddressable() holds, pass it to CopyElements alone.
Tensor BorrowFromDLPack(const DLManagedTensorVersioned& managed);

// Takes ownership of `tensor`, even if it throws. The elements are copied if
// they are read-only or not addressable.
Tensor AdoptDLPack(DLManagedTensorVersioned* tensor);

// Whether no stride is negative and the elements are aligned to their size.
bool IsAddressable(const Tensor& tensor);

}  // namespace aoti::shim
