// Makes a built-in op of each operator that the shim has as a C function.
//
// PyTorch derives such a function's parameters from the operator's schema by fixed rules. The same
// rules, applied at run time, turn an op's arguments into a call of it.
#pragma once

#include "proxy_executor/registry/op_registry.h"

namespace aoti::proxy {

// Adds one for every AOTI_SHIM_OP whose name `ops` lacks. C passes a Scalar as a double, so an
// operator whose result depends on its Scalar's type must be in `ops` already.
void AddShimOps(OpRegistry& ops);

}  // namespace aoti::proxy
