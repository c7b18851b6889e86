// Weights that PyTorch stored as `pickle_weights`: each storage is a file that torch.save wrote.
//
// Nothing of a pickle is executed. The elements are an entry of the file, which is a zip archive,
// and the model's weights_config.json gives their layout.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/archive/member.h"
#include "formats/package/package.h"
#include "formats/source/wrapper_source.h"

namespace aoti::formats {

struct WeightFile {
  std::string name;  // Weights that give the same one view one storage.
  Member storage;
  int64_t offset = 0;  // Into the storage, in elements.
};

// One for each of `weights` that is not folded, or none if the package stores none for this model.
// Throws kBadFormat unless each has the weight's layout, and lies within its storage.
std::vector<WeightFile> FindWeightFiles(const ModelFiles& files,
                                        std::span<const WeightSpec> weights);

}  // namespace aoti::formats
