#pragma once

#include <vector>

#include "abi_check/manifest/target.h"
#include "abi_check/model/finding.h"
#include "formats/package/compiled_model.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::check {

// Adds each reason why the libraries and symbols that `model` needs cannot be bound.
void CheckLinking(const formats::CompiledModel& model, const proxy::OpRegistry& ops,
                  const Target& target, std::vector<Finding>& findings);

}  // namespace aoti::check
