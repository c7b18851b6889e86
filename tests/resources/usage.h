// What the process holds.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <iterator>
#include <ostream>
#include <string>

#include "aoti_runner/io/file.h"
#include "tests/heap/heap.h"

namespace aoti::testing {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

struct Usage {
  static Usage Now() {
    dlerror();  // The first call hands over the last message, and the second frees it.
    dlerror();
    tzset();  // Copies the name of the time zone again, if that has failed.
    Usage usage;
    usage.heap_blocks = LiveHeapBlocks();
    usage.descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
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

// A field of /proc/self/status, such as "VmRSS:".
inline int64_t StatusBytes(const std::string& field) {
  const std::string status = io::ReadFile("/proc/self/status");
  return std::stoll(status.substr(status.find(field) + field.size())) * 1024;
}

}  // namespace aoti::testing
