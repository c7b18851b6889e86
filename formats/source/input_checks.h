// Reads the check_input_N functions of a wrapper's source.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/signature/signature.h"

namespace aoti::formats {

// Each input's dtype, constant sizes and strides, and bounds as recorded; a
// lower bound that is not recorded is 1. Dimensions after the last one checked
// are missing. `text` is the source before run_impl. Throws kBadFormat.
std::vector<InputSpec> ReadInputChecks(std::string_view text,
                                       std::span<const std::string> argument_names);

// Dimension `index` of `input`, which gains dimensions as needed.
DimSpec& DimAt(InputSpec& input, int64_t index);

}  // namespace aoti::formats
