// Looks through x86-64 machine code without running it.
#pragma once

#include <cstdint>
#include <span>

namespace aoti::check {

// Whether `code` is a whole number of instructions, of which one has AVX-512's encoding.
// Bytes that are not code therefore give false.
bool HasAvx512Instruction(std::span<const uint8_t> code);

}  // namespace aoti::check
