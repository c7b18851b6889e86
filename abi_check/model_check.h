// Decides whether a model can load on a target, without running any of its code.
#pragma once

#include <vector>

#include "abi_check/finding.h"
#include "abi_check/host_target.h"
#include "proxy_executor/op_registry.h"
#include "schemas/compiled_model.h"

namespace aoti::check {

// Every reason at once; empty if the model can load. `ops` add to the target's own.
// Checksums are left to the caller: the loader verifies them as it reads.
std::vector<Finding> CheckModel(const schemas::CompiledModel& model, const proxy::OpRegistry& ops,
                                const Target& target = Host());

}  // namespace aoti::check
