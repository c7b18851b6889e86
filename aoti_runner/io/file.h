// Reads and replaces whole files.
#pragma once

#include <string>
#include <string_view>

namespace aoti::io {

// Reads to the end, so a pipe works too.
std::string ReadFile(const std::string& path);

// Throws if ReplaceFile is sure to fail. Creates nothing.
void CheckReplaceable(const std::string& path);

// Creates or replaces a file atomically: after a failure it is as it was. Keeps
// an existing file's permissions, and writes through a symbolic link.
void ReplaceFile(const std::string& path, std::string_view bytes);

}  // namespace aoti::io
