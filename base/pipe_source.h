// Lets a pipe stand in for a file.
#pragma once

#include <memory>
#include <string>

#include "base/byte_source.h"

namespace aoti {

// As OpenFile, but a pipe, such as /dev/stdin, is read to its end and kept in memory.
std::shared_ptr<const ByteSource> OpenFileOrPipe(const std::string& path);

}  // namespace aoti
