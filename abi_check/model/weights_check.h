#pragma once

#include <vector>

#include "abi_check/manifest/target.h"
#include "abi_check/model/finding.h"
#include "formats/package/compiled_model.h"

namespace aoti::check {

// Adds what would keep the model from getting its weights.
void CheckWeights(const formats::CompiledModel& model, const Target& target,
                  std::vector<Finding>& findings);

}  // namespace aoti::check
