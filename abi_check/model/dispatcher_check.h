// Finds the ATen ops that an op library calls by name, and that would be missing in a run.
#pragma once

#include <string>
#include <vector>

#include "abi_check/manifest/target.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::check {

// A sentence for each library of `ops` that is seen to call such ops. That keeps no model from
// loading, as a model may never reach those calls. A name that is put together at run time is not
// seen.
std::vector<std::string> NoteMissingDispatcherOps(const proxy::OpRegistry& ops,
                                                  const Target& target);

}  // namespace aoti::check
