// Describes a tensor in two lines.
#pragma once

#include <aoti/tensor.h>

#include <string>
#include <string_view>

namespace aoti::cli {

// The label, dtype and sizes; the minimum, maximum and mean of real values, with
// NaNs counted apart; then the first values.
std::string Summarize(std::string_view label, const TensorView& tensor);

}  // namespace aoti::cli
