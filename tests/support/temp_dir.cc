#include "tests/support/temp_dir.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/fail.h"
#include "formats/tensors/file.h"

namespace aoti::testing {

namespace fs = std::filesystem;

TempDir::TempDir() {
  const char* bazel_root = std::getenv("TEST_TMPDIR");
  path_ =
      (bazel_root != nullptr ? fs::path(bazel_root) : fs::temp_directory_path()) / "aoti-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) FailWithErrno("cannot create a temporary folder");
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::Path(std::string_view name) const { return Concat(path_, '/', name); }

std::string TempDir::Write(std::string_view name, std::string_view bytes) const {
  std::string path = Path(name);
  fs::create_directories(fs::path(path).parent_path());
  io::ReplaceFile(path, bytes);
  return path;
}

std::vector<std::string> TempDir::List() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace aoti::testing
