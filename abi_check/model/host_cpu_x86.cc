#include <cpuid.h>

#include <algorithm>
#include <array>
#include <utility>

#include "abi_check/model/host_cpu.h"
#include "base/fail.h"

namespace aoti::check {
namespace {

using Support = std::pair<std::string_view, bool>;

std::array<Support, 4> InstructionSets() {
  return {{{"AVX2", __builtin_cpu_supports("x86-64-v3") != 0},
           {"AVX512", __builtin_cpu_supports("x86-64-v4") != 0},
           {"AVX512_VNNI", __builtin_cpu_supports("avx512vnni") != 0},
           {"AMX_TILE", __builtin_cpu_supports("amx-tile") != 0}}};
}

struct Registers {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

Registers Cpuid(unsigned leaf) {
  Registers out;
  __get_cpuid(leaf, &out.eax, &out.ebx, &out.ecx, &out.edx);
  return out;
}

}  // namespace

std::string_view HostMachine() { return "x86_64"; }

std::string HostCpuModel() {
  const Registers vendor = Cpuid(0);
  const std::array letters = {vendor.ebx, vendor.edx, vendor.ecx};
  // The numbers that /proc/cpuinfo shows.
  const unsigned signature = Cpuid(1).eax;
  unsigned family = (signature >> 8) & 0xf;
  unsigned model = (signature >> 4) & 0xf;
  if (family == 0xf) family += (signature >> 20) & 0xff;
  if (family >= 6) model += ((signature >> 16) & 0xf) << 4;
  return Concat(std::string_view(reinterpret_cast<const char*>(letters.data()), sizeof(letters)),
                " family ", family, " model ", model);
}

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
