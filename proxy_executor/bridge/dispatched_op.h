// Presents an op of libtorch's dispatcher as one of ours.
#pragma once

#include <string>

#include "proxy_executor/bridge/libtorch.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::proxy::bridge {

// The entry point of the library that users build from libtorch_adapter.cc. It defines `alias` as
// the op `name`, with a plain type for each Scalar: 'i', 'f' or 'b' in `kinds`. Each result
// becomes a list of optional tensors, and a number one tensor in that. Returns null, or else why it
// failed.
using Adapter = const char* (*)(const char* name, const char* overload, const char* alias,
                                const char* kinds);
inline constexpr const char* kAdapterEntry = "aoti_libtorch_adapt_v1";

// `adapter` may be null. Throws if the op cannot be called.
Op MakeDispatchedOp(const Libtorch& torch, Adapter adapter, std::string_view name,
                    const std::string& schema);

}  // namespace aoti::proxy::bridge
