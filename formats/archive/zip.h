// Reads zip archives (.pt2, .npz) in place.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/byte_source.h"
#include "formats/archive/member.h"

namespace aoti::formats {

inline constexpr size_t kMaxZipEntries = size_t{1} << 20;

// Whether `bytes` starts or ends as a zip archive does. It may still be damaged.
bool LooksLikeZip(const ByteSource& bytes);

// The archive's files, without its folders, in the directory's order and each name
// once. Only the directory and the entries' headers are read here. An entry that is
// encrypted, neither stored nor deflated, a symbolic link, or one of several that
// differ but share a name, fails only when read, with kUnsupported.
std::vector<Member> ReadZip(const std::shared_ptr<const ByteSource>& archive);

}  // namespace aoti::formats
