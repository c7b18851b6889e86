// Works out strides that a stock package does not state, from how its code steps through an input.
#pragma once

#include <span>
#include <vector>

#include "formats/bounds/claims.h"
#include "formats/bounds/trace.h"
#include "formats/signature/signature.h"

namespace aoti::formats::bounds {

// Sets the `nesting` of each of `inputs` that needs one. Where the code leaves it open, returns a
// claim that admits only the sizes for which it makes no difference.
std::vector<Claim> DeriveLayouts(Trace& trace, const Signature& signature,
                                 std::span<InputSpec> inputs);

}  // namespace aoti::formats::bounds
