#include "abi_check/host_cpu.h"

namespace aoti::check {

std::string_view HostMachine() { return "x86_64"; }

bool HostLacksInstructionSet(std::string_view name) {
  if (name == "AVX2") return !__builtin_cpu_supports("x86-64-v3");
  if (name == "AVX512") return !__builtin_cpu_supports("x86-64-v4");
  if (name == "AVX512_VNNI") return !__builtin_cpu_supports("avx512vnni");
  if (name == "AMX_TILE") return !__builtin_cpu_supports("amx-tile");
  return false;
}

}  // namespace aoti::check
