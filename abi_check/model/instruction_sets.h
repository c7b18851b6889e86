#pragma once

#include "abi_check/manifest/target.h"
#include "formats/package/compiled_model.h"

namespace aoti::check {

// Those that PyTorch wrote its kernels for: in its metadata, or else in its compile command.
Names DeclaredInstructionSets(const formats::CompiledModel& model);

// Those, and the ones that its SLEEF imports and its code give away.
Names RequiredInstructionSets(const formats::CompiledModel& model);

}  // namespace aoti::check
