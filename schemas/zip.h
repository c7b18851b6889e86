// Reads zip archives (.pt2, .npz) in place.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "schemas/byte_source.h"
#include "schemas/member.h"

namespace aoti::schemas {

inline constexpr size_t kMaxZipEntries = size_t{1} << 20;

// Whether `bytes` starts as a zip archive does. It may still be damaged.
bool LooksLikeZip(const ByteSource& bytes);

// The archive's files, without its folders, in the directory's order. Only the
// directory is read here. A stored entry is then read straight from `archive`;
// a deflated one is inflated into memory on first use, once. An entry that is
// encrypted or otherwise compressed fails only when read.
std::vector<Member> ReadZip(const std::shared_ptr<const ByteSource>& archive);

}  // namespace aoti::schemas
