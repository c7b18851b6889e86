#include "formats/tensors/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>
#include <tuple>

#include "base/fail.h"

namespace aoti::io {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFileBytes = size_t{1} << 30;
constexpr mode_t kNewFileMode = 0666;  // Less the umask.
constexpr const char* kOwnDescriptors = "/proc/self/fd";

fs::path FolderOf(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

struct Target {
  fs::path path;                  // Not a symbolic link, unless it names a descriptor.
  std::optional<int> descriptor;  // Where the path is this process's name for one.
  bool is_stream = false;         // It can only be written to, not replaced.
};

// The file need not exist, even at the end of a link.
Target FindTarget(fs::path path, const std::string& action) {
  constexpr int kMaxLinks = 40;
  std::error_code ignored;
  for (int links = 0; fs::is_symlink(path, ignored); ++links) {
    if (fs::equivalent(FolderOf(path), kOwnDescriptors, ignored)) {
      return {path, std::stoi(path.filename()), true};
    }
    if (links == kMaxLinks) Fail(ErrorCode::kInvalidArgument, action, ": its links form a loop");
    path = FolderOf(path) / fs::read_symlink(path, ignored);
  }
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_fifo(status) || fs::is_character_file(status)) return {path, std::nullopt, true};

  const fs::path folder = FolderOf(path);
  if (!fs::is_directory(folder, ignored)) {
    Fail(ErrorCode::kNotFound, action, ": there is no folder ", folder.string());
  }
  if (access(folder.c_str(), W_OK | X_OK) != 0) FailWithErrno(action);
  if (fs::exists(status)) {
    if (!fs::is_regular_file(status)) {
      Fail(ErrorCode::kInvalidArgument, action, ": it is not a regular file");
    }
    if (access(path.c_str(), W_OK) != 0) FailWithErrno(action);
  }
  return {path, std::nullopt, false};
}

void WriteAll(int fd, std::string_view bytes, const std::string& action) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailWithErrno(action);
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

Descriptor OpenStream(const Target& target, const std::string& action) {
  // Opening a descriptor's name anew would write over what has gone to its file so far.
  Descriptor stream(target.descriptor ? fcntl(*target.descriptor, F_DUPFD_CLOEXEC, 0)
                                      : open(target.path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  if (stream.get() < 0) FailWithErrno(action);
  return stream;
}

void CopyPermissions(int fd, const fs::path& target) {
  if (struct stat old = {}; stat(target.c_str(), &old) == 0) {
    // As far as the user may, and the file system can.
    if (fchown(fd, old.st_uid, old.st_gid) != 0) {
      std::ignore = fchown(fd, static_cast<uid_t>(-1), old.st_gid);
    }
    fchmod(fd, old.st_mode & ACCESSPERMS);
  }
}

void Sync(int fd, const std::string& action) {
  if (fsync(fd) != 0 && errno != EINVAL) FailWithErrno(action);
}

// For a file that is in place already, so a folder that cannot be synced is no failure.
void SyncFolder(const fs::path& folder) {
  const Descriptor parent(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (parent.get() >= 0) fsync(parent.get());
}

// Fills the file that will replace `target`, and waits until the disk has it.
void Fill(int fd, const fs::path& target, std::string_view bytes, const std::string& action) {
  CopyPermissions(fd, target);
  WriteAll(fd, bytes, action);
  Sync(fd, action);
}

// The file gets its name only when it is complete, so a kill meanwhile leaves nothing behind.
// Returns false where the system cannot do that.
bool WriteUnnamed(const fs::path& temporary, const fs::path& target, std::string_view bytes,
                  const std::string& action) {
  const Descriptor file(
      open(FolderOf(target).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode));
  if (file.get() < 0) return false;
  Fill(file.get(), target, bytes, action);
  const std::string self = Concat(kOwnDescriptors, '/', file.get());
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void WriteNamed(const fs::path& temporary, const fs::path& target, std::string_view bytes,
                const std::string& action) {
  const Descriptor file(
      open(temporary.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode));
  if (file.get() < 0) FailWithErrno(action);
  Fill(file.get(), target, bytes, action);
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string ReadFile(const std::string& path) {
  const std::string action = Concat("cannot read ", path);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  struct stat status = {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) FailWithErrno(action);
  if (S_ISCHR(status.st_mode)) Fail(ErrorCode::kInvalidArgument, action, ": it is a device");

  const auto checked = [&](size_t size) {
    if (size > kMaxFileBytes) {
      Fail(ErrorCode::kInvalidArgument, action, ": expected at most ", kMaxFileBytes, " bytes");
    }
    return size;
  };
  std::string bytes;
  bytes.reserve(checked(static_cast<size_t>(status.st_size)));
  std::array<char, 1 << 16> chunk{};
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailWithErrno(action);
    checked(bytes.size() + static_cast<size_t>(count));
    bytes.append(chunk.data(), static_cast<size_t>(count));
  }
  return bytes;
}

void CheckReplaceable(const std::string& path) { FindTarget(path, Concat("cannot write ", path)); }

void ReplaceFile(const std::string& path, std::string_view bytes) {
  const std::string action = Concat("cannot write ", path);
  const Target target = FindTarget(path, action);
  if (target.is_stream) {
    WriteAll(OpenStream(target, action).get(), bytes, action);
    return;
  }
  const fs::path folder = FolderOf(target.path);
  std::random_device random;
  const fs::path temporary = folder / Concat(".aoti-", random(), '-', random(), ".tmp");
  try {
    if (!WriteUnnamed(temporary, target.path, bytes, action)) {
      WriteNamed(temporary, target.path, bytes, action);
    }
    if (std::rename(temporary.c_str(), target.path.c_str()) != 0) FailWithErrno(action);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
  SyncFolder(folder);
}

DraftFile::DraftFile(const std::string& path) : action_(Concat("cannot write ", path)) {
  const Target target = FindTarget(path, action_);
  if (target.is_stream) {
    file_ = OpenStream(target, action_);
    return;
  }
  target_ = fs::absolute(target.path);  // The host may change its working folder.
  partial_ = target_ + ".partial";
  file_ = Descriptor(open(partial_.c_str(),
                          O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_WRONLY | O_CLOEXEC, kNewFileMode));
  if (file_.get() < 0) FailWithErrno(action_);
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    Fail(ErrorCode::kInvalidArgument, action_, ": it is being written already");
  }
  if (ftruncate(file_.get(), 0) != 0) FailWithErrno(action_);
  CopyPermissions(file_.get(), target.path);
}

DraftFile::~DraftFile() {
  if (!partial_.empty()) unlink(partial_.c_str());
}

void DraftFile::Append(std::string_view bytes) { WriteAll(file_.get(), bytes, action_); }

void DraftFile::Commit() {
  if (partial_.empty()) return;
  Sync(file_.get(), action_);
  if (std::rename(partial_.c_str(), target_.c_str()) != 0) FailWithErrno(action_);
  partial_.clear();
  SyncFolder(FolderOf(target_));
}

LogFile::LogFile(const std::string& path, Mode mode) : action_(Concat("cannot write ", path)) {
  const Target target = FindTarget(path, action_);
  const int flags =
      O_CREAT | O_WRONLY | O_APPEND | O_CLOEXEC | (mode == Mode::kAppend ? 0 : O_TRUNC);
  file_ = target.is_stream ? OpenStream(target, action_)
                           : Descriptor(open(target.path.c_str(), flags, kNewFileMode));
  if (file_.get() < 0) FailWithErrno(action_);
}

void LogFile::Write(std::string_view bytes) {
  if (file_.get() >= 0) return WriteAll(file_.get(), bytes, action_);
  try {
    WriteAll(STDERR_FILENO, bytes, action_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): there is nowhere to report it.
  }
}

}  // namespace aoti::io
