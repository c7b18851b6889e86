#include <cpuid.h>

#include <array>
#include <cstring>
#include <string_view>

#include "proxy_executor/stable/cpu_capabilities.h"

namespace aoti::proxy::stable {
namespace {

enum Register : uint8_t { kEax, kEbx, kEcx, kEdx };

// Those that the operating system must save for an instruction set to be usable.
enum class Registers : uint8_t { kBasic, kAvx, kAvx512 };

struct Feature {
  std::string_view key;
  unsigned leaf;
  unsigned subleaf;
  Register word;
  int bit;
  Registers needs = Registers::kBasic;
};

constexpr auto kFeatures = std::to_array<Feature>({
    {"clflush", 1, 0, kEdx, 19},
    {"sse", 1, 0, kEdx, 25},
    {"sse2", 1, 0, kEdx, 26},
    {"sse3", 1, 0, kEcx, 0},
    {"ssse3", 1, 0, kEcx, 9},
    {"sse4_1", 1, 0, kEcx, 19},
    {"sse4_2", 1, 0, kEcx, 20},
    {"popcnt", 1, 0, kEcx, 23},
    {"aes", 1, 0, kEcx, 25},
    {"fma3", 1, 0, kEcx, 12, Registers::kAvx},
    {"avx", 1, 0, kEcx, 28, Registers::kAvx},
    {"f16c", 1, 0, kEcx, 29, Registers::kAvx},
    {"bmi", 7, 0, kEbx, 3},
    {"bmi2", 7, 0, kEbx, 8},
    {"clflushopt", 7, 0, kEbx, 23},
    {"clwb", 7, 0, kEbx, 24},
    {"sha", 7, 0, kEbx, 29},
    {"avx2", 7, 0, kEbx, 5, Registers::kAvx},
    {"avx512_f", 7, 0, kEbx, 16, Registers::kAvx512},
    {"avx512_dq", 7, 0, kEbx, 17, Registers::kAvx512},
    {"avx512_ifma", 7, 0, kEbx, 21, Registers::kAvx512},
    {"avx512_cd", 7, 0, kEbx, 28, Registers::kAvx512},
    {"avx512_bw", 7, 0, kEbx, 30, Registers::kAvx512},
    {"avx512_vl", 7, 0, kEbx, 31, Registers::kAvx512},
    {"avx512_vbmi", 7, 0, kEcx, 1, Registers::kAvx512},
    {"avx512_vbmi2", 7, 0, kEcx, 6, Registers::kAvx512},
    {"avx512_vnni", 7, 0, kEcx, 11, Registers::kAvx512},
    {"avx512_bitalg", 7, 0, kEcx, 12, Registers::kAvx512},
    {"avx512_vpopcntdq", 7, 0, kEcx, 14, Registers::kAvx512},
    {"avx512_4vnniw", 7, 0, kEdx, 2, Registers::kAvx512},
    {"avx512_4fmaps", 7, 0, kEdx, 3, Registers::kAvx512},
    {"avx512_vp2intersect", 7, 0, kEdx, 8, Registers::kAvx512},
    {"amx_bf16", 7, 0, kEdx, 22, Registers::kAvx512},
    {"avx512_fp16", 7, 0, kEdx, 23, Registers::kAvx512},
    {"amx_tile", 7, 0, kEdx, 24, Registers::kAvx512},
    {"amx_int8", 7, 0, kEdx, 25, Registers::kAvx512},
    {"avx_vnni", 7, 1, kEax, 4, Registers::kAvx},
    {"avx512_bf16", 7, 1, kEax, 5, Registers::kAvx512},
    {"amx_fp16", 7, 1, kEax, 21, Registers::kAvx512},
    {"avx_vnni_int8", 7, 1, kEdx, 4, Registers::kAvx},
    {"avx_ne_convert", 7, 1, kEdx, 5, Registers::kAvx},
    {"avx_vnni_int16", 7, 1, kEdx, 10, Registers::kAvx},
    {"avx10_1", 7, 1, kEdx, 19, Registers::kAvx512},
    {"lzcnt", 0x80000001, 0, kEcx, 5},
    {"sse4a", 0x80000001, 0, kEcx, 6},
    {"fma4", 0x80000001, 0, kEcx, 16, Registers::kAvx},
});

// Zeros for a leaf that the processor lacks.
std::array<unsigned, 4> Cpuid(unsigned leaf, unsigned subleaf = 0) {
  std::array<unsigned, 4> words{};
  __get_cpuid_count(leaf, subleaf, &words[kEax], &words[kEbx], &words[kEcx], &words[kEdx]);
  return words;
}

bool AreSaved(Registers registers) {
  if (registers == Registers::kAvx512) return static_cast<bool>(__builtin_cpu_supports("avx512f"));
  return registers == Registers::kBasic || static_cast<bool>(__builtin_cpu_supports("avx"));
}

std::string BrandName() {
  const std::array words = {Cpuid(0x80000002), Cpuid(0x80000003), Cpuid(0x80000004)};
  std::array<char, sizeof(words) + 1> letters{};
  std::memcpy(letters.data(), words.data(), sizeof(words));
  std::string name = letters.data();
  name.erase(name.find_last_not_of(' ') + 1);
  return name.erase(0, name.find_first_not_of(' '));
}

}  // namespace

CpuCapabilities DescribeProcessor() {
  CpuCapabilities found = {{"architecture", std::string("x86_64")}, {"cpu_name", BrandName()}};
  for (const auto& [key, leaf, subleaf, word, bit, needs] : kFeatures) {
    found.emplace(key, (Cpuid(leaf, subleaf)[word] >> bit & 1) != 0 && AreSaved(needs));
  }
  found.emplace("avx10_2", std::get<bool>(found.at("avx10_1")) && (Cpuid(0x24)[kEbx] & 0xff) >= 2);
  return found;
}

}  // namespace aoti::proxy::stable
