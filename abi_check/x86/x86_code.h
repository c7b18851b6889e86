// Looks through x86-64 machine code without running it.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace aoti::check {

// Whether `code` is a whole number of instructions, of which one has AVX-512's encoding.
// Bytes that are not code therefore give false.
bool HasAvx512Instruction(std::span<const uint8_t> code);

// Where `code`, which lies at `address`, loads constant addresses as a call's first two arguments:
// those addresses. It finds the forms that compilers emit for string literals, and no others.
std::vector<std::pair<uint64_t, uint64_t>> FindAddressPairs(std::span<const uint8_t> code,
                                                            uint64_t address);

}  // namespace aoti::check
