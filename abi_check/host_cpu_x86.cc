#include <algorithm>
#include <array>
#include <utility>

#include "abi_check/host_cpu.h"

namespace aoti::check {
namespace {

using Support = std::pair<std::string_view, bool>;

std::array<Support, 4> InstructionSets() {
  return {{{"AVX2", __builtin_cpu_supports("x86-64-v3") != 0},
           {"AVX512", __builtin_cpu_supports("x86-64-v4") != 0},
           {"AVX512_VNNI", __builtin_cpu_supports("avx512vnni") != 0},
           {"AMX_TILE", __builtin_cpu_supports("amx-tile") != 0}}};
}

}  // namespace

std::string_view HostMachine() { return "x86_64"; }

bool IsKnownInstructionSet(std::string_view name) {
  return std::ranges::count(InstructionSets(), name, &Support::first) > 0;
}

Names HostInstructionSets() {
  Names names;
  for (const auto& [name, supported] : InstructionSets()) {
    if (supported) names.emplace(name);
  }
  return names;
}

}  // namespace aoti::check
