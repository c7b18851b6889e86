// Says what a file is, and what to do, when it is not a compiled model.
#pragma once

#include <span>
#include <string>

#include "schemas/byte_source.h"
#include "schemas/member.h"

namespace aoti::schemas {

// For a file that is neither a zip archive nor a library.
std::string ExplainWrongFile(const ByteSource& bytes);

// For an archive or folder that holds no model library.
std::string ExplainWrongEntries(std::span<const Member> entries);

}  // namespace aoti::schemas
