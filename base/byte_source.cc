#include "base/byte_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/fail.h"

namespace aoti {
namespace {

class FileSource final : public ByteSource {
 public:
  FileSource(int fd, uint64_t size) : ByteSource(size), fd_(fd) {}
  ~FileSource() override { close(fd_); }

 private:
  void ReadChecked(uint64_t offset, std::span<std::byte> out) const override {
    while (!out.empty()) {
      const ssize_t count = pread(fd_, out.data(), out.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) FailWithErrno("cannot read the file");
      if (count == 0) {
        Fail(ErrorCode::kBadFormat, "the file was truncated while in use: it had ", size(),
             " bytes when opened");
      }
      offset += static_cast<uint64_t>(count);
      out = out.subspan(static_cast<size_t>(count));
    }
  }

  int fd_;
};

class OnDemandSource final : public ByteSource {
 public:
  explicit OnDemandSource(std::string path)
      : ByteSource(OpenFile(path)->size()), path_(std::move(path)) {}

 private:
  void ReadChecked(uint64_t offset, std::span<std::byte> out) const override {
    OpenFile(path_)->Read(offset, out);
  }

  std::string path_;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::span<const std::byte> bytes)
      : ByteSource(bytes.size()), data_(bytes.data()) {}

 private:
  void ReadChecked(uint64_t offset, std::span<std::byte> out) const override {
    std::memcpy(out.data(), data_ + offset, out.size());
  }

  const std::byte* data_;
};

}  // namespace

void ByteSource::Read(uint64_t offset, std::span<std::byte> out) const {
  if (offset > size_ || out.size() > size_ - offset) {
    Fail(ErrorCode::kBadFormat, "truncated: expected ", out.size(), " bytes at offset ", offset,
         ", but there are only ", size_, " in all");
  }
  if (!out.empty()) ReadChecked(offset, out);
}

std::shared_ptr<const ByteSource> OpenFile(const std::string& path) {
  const std::string action = Concat("cannot open ", path);
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) FailWithErrno(action);
  try {
    struct stat status = {};
    if (fstat(fd, &status) != 0) FailWithErrno(action);
    if (!S_ISREG(status.st_mode)) {
      Fail(ErrorCode::kInvalidArgument, action, ": it is not a regular file");
    }
    return std::make_shared<FileSource>(fd, static_cast<uint64_t>(status.st_size));
  } catch (...) {
    close(fd);
    throw;
  }
}

std::shared_ptr<const ByteSource> OpenFileOnDemand(const std::string& path) {
  return std::make_shared<OnDemandSource>(path);
}

std::shared_ptr<const ByteSource> ViewMemory(std::span<const std::byte> bytes) {
  return std::make_shared<MemorySource>(bytes);
}

}  // namespace aoti
