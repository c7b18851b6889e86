// Bytes that can be read at any offset: a file, or a stretch of memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace aoti {

// Safe to read from several threads at once.
class ByteSource {
 public:
  explicit ByteSource(uint64_t size) : size_(size) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  uint64_t size() const { return size_; }

  // Fills all of `out`, or throws: kBadFormat if the bytes are not there.
  void Read(uint64_t offset, std::span<std::byte> out) const;

 private:
  // The range is not empty and lies within size().
  virtual void ReadChecked(uint64_t offset, std::span<std::byte> out) const = 0;

  uint64_t size_;
};

// Holds the regular file at `path` open. It is never mapped, so a file that
// shrinks meanwhile gives an error and not SIGBUS.
std::shared_ptr<const ByteSource> OpenFile(const std::string& path);

// The same, but opens it anew for each read: there may be more such files than descriptors.
std::shared_ptr<const ByteSource> OpenFileOnDemand(const std::string& path);

// Borrows `bytes`, which must outlive the source.
std::shared_ptr<const ByteSource> ViewMemory(std::span<const std::byte> bytes);

}  // namespace aoti
