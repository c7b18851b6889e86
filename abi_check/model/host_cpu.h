#pragma once

#include <string>
#include <string_view>

#include "abi_check/manifest/target.h"

namespace aoti::check {

// "x86_64", as uname spells it.
std::string_view HostMachine();

// The vendor and design, whatever the clock and core count: "GenuineIntel family 6 model 143".
std::string HostCpuModel();

// `name` is a word of a package's AOTI_CPU_ISA, such as "AVX512_VNNI".
bool IsKnownInstructionSet(std::string_view name);

// The known instruction sets that this CPU has.
Names HostInstructionSets();

}  // namespace aoti::check
