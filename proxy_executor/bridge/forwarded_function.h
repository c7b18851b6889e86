// Lets a model call one of libtorch's C functions for an operator, with our handles.
#pragma once

#include <string>

#include "proxy_executor/bridge/libtorch.h"
#include "schemas/op_schema.h"

namespace aoti::proxy::bridge {

// The address for a model to import in place of `function`, whose operator has this schema. Null if
// it has too many parameters, or the process has made too many. Not thread-safe.
void* ForwardFunction(const Libtorch& torch, void* function, std::string name,
                      schemas::OpSchema schema);

}  // namespace aoti::proxy::bridge
