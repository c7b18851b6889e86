// Whether a model can load with some settings. The loader, `aoti check` and `aoti inspect` all ask
// here.
#pragma once

#include <string>
#include <vector>

#include "abi_check/model/finding.h"
#include "abi_check/model/host_target.h"
#include "aoti_runner/options/options.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

// Every reason why not. It runs none of the model's code, and leaves checksums to the caller.
std::vector<check::Finding> FindObstacles(const formats::CompiledModel& model,
                                          const LoadSettings& settings,
                                          const check::Target& target = check::Host());

// What a user should know of a model that has no obstacle.
std::vector<std::string> FindCaveats(const formats::CompiledModel& model);

// Throws one error with every obstacle on this host. Returns the device that it is to run on.
Device RequireLoadable(const formats::CompiledModel& model, const LoadSettings& settings);

// What AotiSignature.incomplete_reason says for a model without a signature.
std::string DescribeMissingSignature(const formats::CompiledModel& model,
                                     const LoadSettings& settings);

}  // namespace aoti::runner
