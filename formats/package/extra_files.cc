#include "formats/package/extra_files.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <system_error>

#include "base/byte_source.h"

namespace aoti::formats {
namespace {

namespace fs = std::filesystem;

// Some Windows tools write backslashes in a zip.
std::string WithSlashes(std::string_view path) {
  std::string text(path);
  std::ranges::replace(text, '\\', '/');
  return text;
}

// With its final slash.
std::optional<std::string> ExtraFolder(std::string_view model_file) {
  const std::string path = WithSlashes(model_file);
  const size_t data = path.rfind("data/aotinductor/");
  if (data == std::string::npos || (data > 0 && path[data - 1] != '/')) return std::nullopt;
  return path.substr(0, data) + "extra/";
}

// macOS leaves these in a folder that it has shown or zipped.
bool IsClutter(const fs::path& path) {
  return path.filename() == ".DS_Store" || path.filename().native().starts_with("._");
}

}  // namespace

ExtraFiles FindExtraFiles(std::span<const Member> archive, std::string_view model_file) {
  ExtraFiles files;
  const std::optional<std::string> folder = ExtraFolder(model_file);
  if (!folder) return files;
  for (const Member& entry : archive) {
    const std::string path = WithSlashes(entry.name());
    if (!path.starts_with(*folder) || path.ends_with('/') || IsClutter(path)) continue;
    files.emplace(path.substr(folder->size()), entry);
  }
  return files;
}

ExtraFiles FindExtraFilesOnDisk(std::string_view model_file) {
  ExtraFiles files;
  const std::optional<std::string> folder = ExtraFolder(model_file);
  if (!folder) return files;
  std::error_code error;
  fs::recursive_directory_iterator it(*folder, fs::directory_options::skip_permission_denied,
                                      error);
  for (; !error && it != fs::recursive_directory_iterator(); it.increment(error)) {
    const std::string& path = it->path().native();
    std::error_code ignored;
    if (!it->is_regular_file(ignored) || IsClutter(path) || access(path.c_str(), R_OK) != 0)
      continue;
    files.emplace(path.substr(folder->size()), Member(path, OpenFileOnDemand(path)));
  }
  return files;
}

}  // namespace aoti::formats
