// Between tuning files and the choices that a model runs with.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "aoti_runner/options/options.h"
#include "aoti_shim/tuning/choice_table.h"

namespace aoti::runner {

// Null if `settings` name no file. Also null, with a warning, for one that is damaged, or from
// another processor or version.
std::unique_ptr<shim::tuning::ChoiceTable> LoadTuning(const LoadSettings& settings,
                                                      std::vector<std::string>& warnings);

// Creates or atomically replaces a file for this processor.
void SaveTuning(const std::string& path, const shim::tuning::SiteMap<std::string>& choices);

}  // namespace aoti::runner
