// Facts about the test's own process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iterator>
#include <string>

#include "formats/tensors/file.h"

namespace aoti::testing {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

inline int64_t OpenDescriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

// A field of /proc/self/status, such as "VmRSS:".
inline int64_t StatusBytes(const std::string& field) {
  const std::string status = io::ReadFile("/proc/self/status");
  return std::stoll(status.substr(status.find(field) + field.size())) * 1024;
}

}  // namespace aoti::testing
