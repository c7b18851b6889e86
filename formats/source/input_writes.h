// Finds the inputs and the weights that a model provably leaves alone.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/source/effect.h"

namespace aoti::formats {

enum class Writes : uint8_t { kNever, kPerhaps, kCertainly };

// For each argument, kNever only if every use that `run_impl` makes of it, or of
// an alias or view of it, is a known kind of read. `preamble` is the source before it, which
// defines the functions that launch Triton kernels.
std::vector<Writes> FindWrittenInputs(std::string_view run_impl,
                                      std::span<const std::string> argument_names,
                                      EffectLookup effect_of, std::string_view preamble = {});

// The same for weights, by their names in the source.
std::vector<Writes> FindWrittenWeights(std::string_view run_impl,
                                       std::span<const std::string> names, EffectLookup effect_of,
                                       std::string_view preamble = {});

}  // namespace aoti::formats
