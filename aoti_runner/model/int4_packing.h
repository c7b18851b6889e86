#pragma once

#include <optional>

#include "aoti_shim/cpu/quantized/int4_layout.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

bool UsesInt4Weights(const formats::CompiledModel& model);

// How the model's int4 weights were packed, by what its package says. Empty if it leaves that open.
std::optional<shim::cpu::Int4Layout> Int4LayoutOf(const formats::CompiledModel& model);

}  // namespace aoti::runner
