#pragma once

#include <vector>

#include "abi_check/finding.h"
#include "abi_check/target.h"
#include "proxy_executor/op_registry.h"
#include "schemas/compiled_model.h"

namespace aoti::check {

// Adds each reason why the libraries and symbols that `model` needs cannot be bound.
void CheckLinking(const schemas::CompiledModel& model, const proxy::OpRegistry& ops,
                  const Target& target, std::vector<Finding>& findings);

}  // namespace aoti::check
