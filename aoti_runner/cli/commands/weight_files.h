#pragma once

#include <aoti/model.h>

#include <string>
#include <vector>

namespace aoti::cli {

// Gives `model` the weights in the files, as one update. Prints a note of the names
// that it lacks and of the weights that it keeps, and throws if it has none of them.
void LoadWeightFiles(const Model& model, const std::vector<std::string>& paths);

}  // namespace aoti::cli
