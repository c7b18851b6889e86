#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace aoti::shim {

// A file in memory with no name on any disk, so nothing is left behind however
// the process ends. Parts that are never written take no memory.
class AnonymousFile {
 public:
  explicit AnonymousFile(uint64_t size);
  AnonymousFile(const AnonymousFile&) = delete;
  AnonymousFile& operator=(const AnonymousFile&) = delete;
  ~AnonymousFile();

  void Write(uint64_t offset, std::span<const std::byte> bytes) const;

  // A path under /proc that opens the file while this object lives.
  std::string Path() const;

 private:
  int descriptor_;
};

}  // namespace aoti::shim
