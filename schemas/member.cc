#include "schemas/member.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "schemas/fail.h"

namespace aoti::schemas {
namespace {

// Small enough that the checksum finds in cache what has just been read.
constexpr size_t kChunkBytes = size_t{256} << 10;

}  // namespace

Member::Member(std::string name, std::shared_ptr<const ByteSource> bytes,
               std::optional<uint32_t> crc32)
    : name_(std::move(name)), bytes_(std::move(bytes)), crc32_(crc32) {}

void Member::Read(uint64_t offset, std::span<std::byte> out) const {
  try {
    bytes_->Read(offset, out);
  } catch (...) {
    RethrowWithContext(name_);
  }
}

std::string Member::ReadAll(uint64_t limit) const {
  if (size() > limit) {
    Fail(ErrorCode::kBadFormat, name_, ": expected at most ", limit, " bytes, found ", size());
  }
  std::string text(size(), '\0');
  ReadInto(std::array{std::as_writable_bytes(std::span(text))});
  return text;
}

void Member::ReadInto(std::span<const std::span<std::byte>> pieces) const {
  uint64_t offset = 0;
  uint32_t crc = 0;
  const auto read_next = [&](std::span<std::byte> out) {
    while (!out.empty()) {
      const std::span<std::byte> chunk = out.first(std::min(out.size(), kChunkBytes));
      Read(offset, chunk);
      if (crc32_) crc = libdeflate_crc32(crc, chunk.data(), chunk.size());
      offset += chunk.size();
      out = out.subspan(chunk.size());
    }
  };
  for (const std::span<std::byte> piece : pieces) read_next(piece);
  if (!crc32_) return;

  std::vector<std::byte> scratch(std::min<uint64_t>(size() - offset, kChunkBytes));
  while (offset < size()) {
    read_next(std::span(scratch).first(std::min<uint64_t>(size() - offset, scratch.size())));
  }
  if (crc != *crc32_) {
    Fail(ErrorCode::kBadFormat, name_, ": checksum mismatch (expected CRC-32 ", *crc32_, ", found ",
         crc, "); the file is damaged, so copy or create it again");
  }
}

}  // namespace aoti::schemas
