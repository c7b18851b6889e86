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
std::optional<std::string> Locate(std::string_view model_file, std::string_view folder) {
  const std::string path = WithSlashes(model_file);
  const size_t data = path.rfind("data/aotinductor/");
  if (data == std::string::npos || (data > 0 && path[data - 1] != '/')) return std::nullopt;
  return path.substr(0, data).append(folder);
}

// macOS leaves these in a folder that it has shown or zipped.
bool IsClutter(const fs::path& path) {
  return path.filename() == ".DS_Store" || path.filename().native().starts_with("._");
}

}  // namespace

ExtraFiles FindExtraFiles(std::span<const Member> archive, std::string_view model_file,
                          std::string_view folder) {
  ExtraFiles files;
  const std::optional<std::string> prefix = Locate(model_file, folder);
  if (!prefix) return files;
  for (const Member& entry : archive) {
    const std::string path = WithSlashes(entry.name());
    if (!path.starts_with(*prefix) || path.ends_with('/') || IsClutter(path)) continue;
    files.emplace(path.substr(prefix->size()), entry);
  }
  return files;
}

ExtraFiles FindExtraFilesOnDisk(std::string_view model_file, std::string_view folder) {
  ExtraFiles files;
  const std::optional<std::string> prefix = Locate(model_file, folder);
  if (!prefix) return files;
  std::error_code error;
  fs::recursive_directory_iterator it(*prefix, fs::directory_options::skip_permission_denied,
                                      error);
  for (; !error && it != fs::recursive_directory_iterator(); it.increment(error)) {
    const std::string& path = it->path().native();
    std::error_code ignored;
    if (!it->is_regular_file(ignored) || IsClutter(path) || access(path.c_str(), R_OK) != 0)
      continue;
    files.emplace(path.substr(prefix->size()), Member(path, OpenFileOnDemand(path)));
  }
  return files;
}

}  // namespace aoti::formats
