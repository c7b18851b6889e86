#include <array>
#include <cstring>
#include <optional>

#include "abi_check/x86/x86_code.h"

namespace aoti::check {
namespace {

// The registers of the first two arguments, by their numbers in an instruction.
constexpr std::array<uint8_t, 2> kArgumentRegisters = {7, 6};

constexpr size_t kLoadBytes = 7;
// Compilers put other arguments and spills between the two loads.
constexpr size_t kMaxGapBytes = 64;

struct Load {
  uint8_t to;
  uint64_t value;
};

// Reads `lea REGISTER, [rip + OFFSET]`, and a `mov` of that register which follows at once.
std::optional<Load> ReadLoad(std::span<const uint8_t> code, uint64_t address) {
  if (code.size() < kLoadBytes + 3 || code[0] != 0x48 || code[1] != 0x8d ||
      (code[2] & 0xc7) != 0x05) {
    return std::nullopt;
  }
  int32_t offset = 0;
  std::memcpy(&offset, &code[3], sizeof(offset));
  Load load{static_cast<uint8_t>(code[2] >> 3), address + kLoadBytes + offset};
  const std::span next = code.subspan(kLoadBytes);
  const bool is_scratch = load.to == 0 || load.to == 1;
  if (is_scratch && next[0] == 0x48 && next[1] == 0x89 && next[2] >> 3 == (0x18 | load.to))
    load.to = next[2] & 7;
  return load;
}

}  // namespace

std::vector<std::pair<uint64_t, uint64_t>> FindAddressPairs(std::span<const uint8_t> code,
                                                            uint64_t address) {
  constexpr uint8_t kCall = 0xe8;
  std::vector<std::pair<uint64_t, uint64_t>> pairs;
  std::array<std::optional<uint64_t>, 2> arguments;
  size_t last_load = 0;
  for (size_t at = 0; at < code.size(); ++at) {
    // A byte that only looks like a call loses a pair, which is the safe mistake.
    if (code[at] == kCall || at - last_load > kMaxGapBytes) arguments = {};
    const std::optional<Load> load = ReadLoad(code.subspan(at), address + at);
    if (!load) continue;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (load->to != kArgumentRegisters[i]) continue;
      arguments[i] = load->value;
      last_load = at;
    }
    at += kLoadBytes - 1;
    if (const auto [first, second] = arguments; first && second) {
      pairs.emplace_back(*first, *second);
      arguments = {};
    }
  }
  return pairs;
}

}  // namespace aoti::check
