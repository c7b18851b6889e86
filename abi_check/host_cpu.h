#pragma once

#include <string_view>

namespace aoti::check {

// "x86_64", as uname spells it.
std::string_view HostMachine();

// `name` is a word of a package's AOTI_CPU_ISA, such as "AVX512_VNNI". False for
// a name that is not known here.
bool HostLacksInstructionSet(std::string_view name);

}  // namespace aoti::check
