#pragma once

#include "abi_check/target.h"
#include "schemas/compiled_model.h"

namespace aoti::check {

// The instruction sets that a model is known to use: those in its metadata, or
// else in its compile command, and those that its SLEEF imports and its code give away.
Names RequiredInstructionSets(const schemas::CompiledModel& model);

}  // namespace aoti::check
