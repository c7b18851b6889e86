#pragma once

#include <vector>

#include "abi_check/finding.h"
#include "abi_check/target.h"
#include "schemas/compiled_model.h"

namespace aoti::check {

// Adds what would keep the model from getting its weights.
void CheckWeights(const schemas::CompiledModel& model, const Target& target,
                  std::vector<Finding>& findings);

}  // namespace aoti::check
