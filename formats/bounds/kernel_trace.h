// Follows a generated CPU kernel.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>

#include "formats/bounds/trace.h"
#include "formats/bounds/value.h"

namespace aoti::formats::bounds {

// Each kernel's text by its name, from the bracket before its parameters.
using Kernels = std::unordered_map<std::string_view, std::string_view>;

// Those that `source` defines.
Kernels FindKernels(std::string_view source);

// Adds the kernel's accesses to `step`, and its premises to `trace`. Adds nothing and returns false
// if it cannot follow all of the code, as with PyTorch's templates for products and attention.
bool TraceKernel(std::string_view text, std::span<const Value> arguments, Step& step, Trace& trace);

}  // namespace aoti::formats::bounds
