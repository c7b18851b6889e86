#include "aoti_runner/cli/commands/process_memory.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <system_error>

#include "base/fail.h"
#include "formats/tensors/file.h"

namespace aoti::cli {
namespace {

uint64_t FieldBytes(const std::string& status, std::string_view field) {
  const size_t at = status.find(field);
  if (at == std::string::npos) Fail(ErrorCode::kSystem, "/proc/self/status has no ", field);
  return std::stoull(status.substr(at + field.size())) * 1024;
}

uint64_t AnonymousFileBytes() {
  constexpr uint64_t kBlockBytes = 512;
  std::set<ino_t> counted;
  uint64_t bytes = 0;
  for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed_meanwhile;
    const std::string target = std::filesystem::read_symlink(descriptor, closed_meanwhile);
    struct stat file{};
    if (target.starts_with("/memfd:") && stat(descriptor.path().c_str(), &file) == 0 &&
        counted.insert(file.st_ino).second) {
      bytes += static_cast<uint64_t>(file.st_blocks) * kBlockBytes;
    }
  }
  return bytes;
}

}  // namespace

ProcessMemory MeasureProcessMemory() {
  // getrusage would also count the program that this process was before its exec.
  const std::string status = io::ReadFile("/proc/self/status");
  // The mapped pages of anonymous files are in RssShmem.
  const uint64_t shared = std::max(FieldBytes(status, "RssShmem:"), AnonymousFileBytes());
  return {.peak_resident_bytes = FieldBytes(status, "VmHWM:"),
          .held_bytes = FieldBytes(status, "RssAnon:") + FieldBytes(status, "RssFile:") + shared};
}

}  // namespace aoti::cli
