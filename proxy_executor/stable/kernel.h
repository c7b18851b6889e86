// Presents a kernel of the stable ABI as an Op.
#pragma once

#include <cstdint>
#include <string>

#include "proxy_executor/registry/op_registry.h"
#include "proxy_executor/stable/values.h"

namespace aoti::proxy::stable {

// Takes its arguments from the stack, even if it throws, and leaves its results there.
using Kernel = void (*)(Value* stack, uint64_t num_arguments, uint64_t num_results);

// One of the kernels may be null. Throws if the schema is malformed or has a type that cannot be
// passed.
Op MakeKernelOp(const std::string& name, const std::string& schema, Kernel cpu, Kernel cuda);

// The kernel of an op that MakeKernelOp made; null if it has none for that device, or for any other
// op.
Kernel KernelOf(const Op& op, DeviceType device);

}  // namespace aoti::proxy::stable
