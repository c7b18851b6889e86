#pragma once

#include <string>

#include "formats/package/compiled_model.h"

namespace aoti::fuzz {

// A model library that has the tables which ElfFile reads, and no code. A real one is too large
// to mutate: nearly every change would fall in bytes that no parser sees.
std::string SmallLibrary(formats::WeightStorage storage);

}  // namespace aoti::fuzz
