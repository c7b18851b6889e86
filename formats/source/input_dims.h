// Reads from run_impl how the inputs' dynamic sizes and strides are related.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "formats/signature/signature.h"

namespace aoti::formats {

// The integer variables that run_impl derives from its inputs' sizes ("s17"), in
// terms of the Signature's symbols.
using SizeVariables = std::map<std::string_view, SizeExpr, std::less<>>;

// Completes what ReadInputChecks gave, so that it suits a Signature: adds
// expressions over symbols numbered in order of appearance. Throws kBadFormat.
SizeVariables ReadInputDims(std::string_view run_impl, std::span<const std::string> argument_names,
                            std::span<InputSpec> inputs);

}  // namespace aoti::formats
