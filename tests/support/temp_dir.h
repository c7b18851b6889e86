// A scratch folder for one test.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace aoti::testing {

// Created empty, and removed with all it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }

  // The path of `name` in this folder, whether or not it exists.
  std::string Path(std::string_view name) const;

  // Creates a file, and any folders in its name. Returns its path.
  std::string Write(std::string_view name, std::string_view bytes) const;

  // The names directly in this folder, sorted.
  std::vector<std::string> List() const;

 private:
  std::string path_;
};

}  // namespace aoti::testing
