#include "aoti_shim/link/anonymous_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string_view>

#include "base/fail.h"

namespace aoti::shim {

AnonymousFile::AnonymousFile(uint64_t size) : descriptor_(memfd_create("aoti", MFD_CLOEXEC)) {
  if (descriptor_ < 0) FailWithErrno("cannot create an anonymous file");
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) {
    const int reason = errno;
    close(descriptor_);
    errno = reason;
    FailWithErrno("cannot size an anonymous file");
  }
}

AnonymousFile::~AnonymousFile() { close(descriptor_); }

void AnonymousFile::Write(uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) FailWithErrno("cannot write to an anonymous file");
    bytes = bytes.subspan(written);
    offset += written;
  }
}

std::string AnonymousFile::Path() const {
  // By number, since a debugger would take "self" to mean itself.
  std::array<char, 32> process{};
  const ssize_t length = readlink("/proc/self", process.data(), process.size());
  if (length < 0) Fail(ErrorCode::kSystem, "loading a model needs /proc to be mounted");
  return Concat("/proc/", std::string_view(process.data(), length), "/fd/", descriptor_);
}

}  // namespace aoti::shim
