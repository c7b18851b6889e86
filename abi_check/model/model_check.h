// Decides whether a model can load on a target, without running any of its code.
#pragma once

#include <cstdint>
#include <vector>

#include "abi_check/model/finding.h"
#include "abi_check/model/host_target.h"
#include "formats/package/compiled_model.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::check {

// Every reason at once; empty if the model can load. `ops` add to the target's own.
// `gpu` is the index of the device for a CUDA model, or -1 for any.
// Checksums are left to the caller: the loader verifies them as it reads.
std::vector<Finding> CheckModel(const formats::CompiledModel& model, const proxy::OpRegistry& ops,
                                const Target& target = Host(), int32_t gpu = -1);

}  // namespace aoti::check
