// Finds which of its weights a model writes to, and which it folds into other constants.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "formats/source/effect.h"
#include "formats/source/wrapper_source.h"

namespace aoti::formats {

struct WeightAccess {
  bool may_be_written = false;
  bool is_written = false;   // For certain.
  size_t folding_reads = 0;  // How often run-time constant folding mentions it.
};

// One for each of `weights`. `writes_any` is false if the library shows that it writes to none.
std::vector<WeightAccess> FindWeightAccess(std::string_view wrapper,
                                           std::span<const WeightSpec> weights, bool writes_any,
                                           EffectLookup effect_of);

}  // namespace aoti::formats
