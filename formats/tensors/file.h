// Reads, replaces and appends to files.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace aoti::io {

// Closes a file descriptor, which is negative where the call that made it failed.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

// Reads to the end, so a pipe works too. Throws past 1 GiB.
std::string ReadFile(const std::string& path);

// Throws if ReplaceFile is sure to fail. Creates nothing.
void CheckReplaceable(const std::string& path);

// Creates or replaces a file atomically and durably: after a failure, a kill or a
// power cut it is either as it was or complete. Keeps an existing file's permissions,
// and writes through a symbolic link. A pipe, a device or a descriptor's name such
// as /dev/stdout cannot be replaced, and is simply written to.
void ReplaceFile(const std::string& path, std::string_view bytes);

// As ReplaceFile, in pieces. Until Commit they lie in a file with ".partial" added to the name,
// which only a kill leaves behind.
class DraftFile {
 public:
  explicit DraftFile(const std::string& path);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  void Append(std::string_view bytes);
  void Commit();

 private:
  std::string action_;
  std::string target_;
  std::string partial_;  // Empty for a stream, and once committed.
  Descriptor file_;
};

// A file that is read while it grows. Nothing is buffered.
class LogFile {
 public:
  enum class Mode : uint8_t { kEmptyFirst, kAppend };

  LogFile(const std::string& path, Mode mode);
  // Whatever descriptor 2 is at each write. Those never fail: a host may have closed it.
  static LogFile StandardError() { return {}; }

  void Write(std::string_view bytes);

 private:
  LogFile() = default;

  std::string action_;
  Descriptor file_;
};

}  // namespace aoti::io
