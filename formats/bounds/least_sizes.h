// Lowers the minimum sizes of a stock package to those that claims can answer for.
#pragma once

#include <cstdint>
#include <span>

#include "formats/bounds/trace.h"
#include "formats/signature/signature.h"

namespace aoti::formats::bounds {

// PyTorch traces as if no dynamic size were 0 or 1, and records 2 as the least whatever was
// declared. This puts `floor` in its place. It does so too for a greater minimum that only keeps
// a computed size at 2 or more. Any other stays, as it may come from a branch.
void LowerMinimums(const Trace& trace, const Signature& signature, int64_t floor,
                   std::span<InputSpec> inputs);

}  // namespace aoti::formats::bounds
