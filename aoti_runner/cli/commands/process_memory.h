// How much memory this process holds.
#pragma once

#include <cstdint>

namespace aoti::cli {

struct ProcessMemory {
  uint64_t peak_resident_bytes = 0;
  // What is resident now, and the pages of open anonymous files (memfd) that
  // are not mapped. Those occupy memory too, but no resident figure has them.
  uint64_t held_bytes = 0;
};

ProcessMemory MeasureProcessMemory();

}  // namespace aoti::cli
