// Whether a target has a GPU that can run a CUDA model's kernels.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "abi_check/manifest/target.h"
#include "abi_check/model/finding.h"
#include "formats/package/compiled_model.h"

namespace aoti::check {

// Index -1 accepts any of the target's GPUs.
void CheckGpu(const formats::CompiledModel& model, const Target& target, int32_t index,
              std::vector<Finding>& findings);

// The driver, and the functions that it or CUDA's runtime defines. CheckGpu answers for these.
bool IsCudaDriver(std::string_view library);
bool IsCudaFunction(std::string_view name);

}  // namespace aoti::check
