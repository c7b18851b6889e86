// What of a model would run in the libtorch that the user has named.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "abi_check/manifest/target.h"
#include "formats/package/compiled_model.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::check {

// Null unless the op would cross the bridge.
const proxy::Op* FindBridgedOp(std::string_view name, const proxy::OpRegistry& ops,
                               const Target& target);

// The ops and the C functions that would, sorted.
std::vector<std::string> BridgedOperators(const formats::CompiledModel& model,
                                          const proxy::OpRegistry& ops, const Target& target);

}  // namespace aoti::check
