// Says what a file is, and what to do, when it is not what was asked for.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/byte_source.h"
#include "formats/archive/member.h"

namespace aoti::formats {

enum class Wanted : uint8_t { kModel, kTensors };

// For a file that is not a zip archive, and has no other format of the kind that is wanted.
std::string ExplainWrongFile(const ByteSource& bytes, Wanted wanted);

// For an archive or folder that holds nothing of the kind that is wanted.
std::string ExplainWrongEntries(std::span<const Member> entries, Wanted wanted);

}  // namespace aoti::formats
