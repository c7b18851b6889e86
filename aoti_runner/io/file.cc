#include "aoti_runner/io/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>

#include "schemas/fail.h"

namespace aoti::io {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

fs::path ResolveLinks(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  return error ? fs::path(path) : resolved;
}

fs::path FolderOf(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

}  // namespace

std::string ReadFile(const std::string& path) {
  const std::string action = Concat("cannot read ", path);
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) FailWithErrno(action);

  std::string bytes;
  struct stat status = {};
  if (fstat(fileno(file.get()), &status) == 0) {
    if (S_ISCHR(status.st_mode)) Fail(ErrorCode::kInvalidArgument, action, ": it is a device");
    if (S_ISREG(status.st_mode)) bytes.reserve(static_cast<size_t>(status.st_size));
  }
  std::array<char, 1 << 16> chunk{};
  while (std::feof(file.get()) == 0) {
    const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) FailWithErrno(action);
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

void CheckReplaceable(const std::string& path) {
  const std::string action = Concat("cannot write ", path);
  const fs::path target = ResolveLinks(path);
  const fs::path folder = FolderOf(target);
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) {
    Fail(ErrorCode::kNotFound, action, ": there is no folder ", folder.string());
  }
  if (access(folder.c_str(), W_OK | X_OK) != 0) FailWithErrno(action);
  if (!fs::exists(target, ignored)) return;
  if (!fs::is_regular_file(target, ignored)) {
    Fail(ErrorCode::kInvalidArgument, action, ": it is not a regular file");
  }
  if (access(target.c_str(), W_OK) != 0) FailWithErrno(action);
}

void ReplaceFile(const std::string& path, std::string_view bytes) {
  CheckReplaceable(path);
  const std::string action = Concat("cannot write ", path);
  const fs::path target = ResolveLinks(path);
  const fs::path temporary = FolderOf(target) / Concat(".aoti-", std::random_device()(), ".tmp");
  File file(std::fopen(temporary.c_str(), "wbxe"));
  if (!file) FailWithErrno(action);
  try {
    if (struct stat old = {}; stat(target.c_str(), &old) == 0) {
      fchmod(fileno(file.get()), old.st_mode & ACCESSPERMS);  // Some file systems have no modes.
    }
    if (std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
        std::fclose(file.release()) != 0 || std::rename(temporary.c_str(), target.c_str()) != 0) {
      FailWithErrno(action);
    }
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace aoti::io
