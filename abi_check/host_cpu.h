#pragma once

#include <string_view>

#include "abi_check/target.h"

namespace aoti::check {

// "x86_64", as uname spells it.
std::string_view HostMachine();

// `name` is a word of a package's AOTI_CPU_ISA, such as "AVX512_VNNI".
bool IsKnownInstructionSet(std::string_view name);

// The known instruction sets that this CPU has.
Names HostInstructionSets();

}  // namespace aoti::check
