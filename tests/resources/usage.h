// What the process holds.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <ostream>

#include "formats/tensors/file.h"
#include "tests/heap/heap.h"
#include "tests/support/process.h"

namespace aoti::testing {

struct Usage {
  static Usage Now() {
    dlerror();  // The first call hands over the last message, and the second frees it.
    dlerror();
    tzset();  // Copies the name of the time zone again, if that has failed.
    Usage usage;
    usage.heap_blocks = LiveHeapBlocks();
    usage.descriptors = OpenDescriptors();
    // A sanitizer's allocator maps more memory as it holds freed blocks back.
    if (!kSanitized) usage.mappings = std::ranges::count(io::ReadFile("/proc/self/maps"), '\n');
    return usage;
  }

  friend bool operator==(const Usage&, const Usage&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Usage& usage) {
    return out << usage.heap_blocks << " heap blocks, " << usage.descriptors << " descriptors, "
               << usage.mappings << " mappings";
  }

  int64_t heap_blocks = 0;
  int64_t descriptors = 0;
  int64_t mappings = 0;
};

}  // namespace aoti::testing
