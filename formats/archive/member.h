// One file of a package or an archive, wherever its bytes lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/byte_source.h"

namespace aoti::formats {

// Cheap to copy, and safe to read from several threads. It keeps its file open,
// so it may outlive the package it came from. Errors name the member.
class Member {
 public:
  // `crc32` is the checksum recorded for all of `bytes`; a plain file has none.
  Member(std::string name, std::shared_ptr<const ByteSource> bytes,
         std::optional<uint32_t> crc32 = std::nullopt);

  // The path within the archive, or on disk.
  const std::string& name() const { return name_; }
  // Its last part. Some Windows tools write backslashes in a zip.
  std::string file_name() const { return name_.substr(name_.find_last_of("/\\") + 1); }
  uint64_t size() const { return bytes_->size(); }
  // To read an archive that lies within this one. No checksum covers such reads.
  const std::shared_ptr<const ByteSource>& bytes() const { return bytes_; }

  // Fills `out` from `offset`. No checksum covers a part, so this verifies none.
  void Read(uint64_t offset, std::span<std::byte> out) const;

  // The whole member, verified. Throws if it is larger than `limit` bytes.
  std::string ReadAll(uint64_t limit = uint64_t{1} << 30) const;

  // Reads the whole member once, verified, into `pieces` one after another.
  // Whatever follows the last piece is verified and dropped.
  // After an error the pieces hold garbage.
  void ReadInto(std::span<const std::span<std::byte>> pieces) const;

  // Checks the checksum, if there is one.
  void Verify() const { ReadInto({}); }

 private:
  std::string name_;
  std::shared_ptr<const ByteSource> bytes_;
  std::optional<uint32_t> crc32_;
};

}  // namespace aoti::formats
