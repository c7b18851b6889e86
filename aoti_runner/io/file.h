// Reads and replaces whole files.
#pragma once

#include <string>
#include <string_view>

namespace aoti::io {

// Reads to the end, so a pipe works too. Throws past 1 GiB.
std::string ReadFile(const std::string& path);

// Throws if ReplaceFile is sure to fail. Creates nothing.
void CheckReplaceable(const std::string& path);

// Creates or replaces a file atomically and durably: after a failure, a kill or a
// power cut it is either as it was or complete. Keeps an existing file's permissions,
// and writes through a symbolic link. A pipe, a device or a descriptor's name such
// as /dev/stdout cannot be replaced, and is simply written to.
void ReplaceFile(const std::string& path, std::string_view bytes);

}  // namespace aoti::io
