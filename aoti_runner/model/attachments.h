#pragma once

#include <aoti/error.h>

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "formats/package/package.h"

namespace aoti::runner {

// What a package holds for its user, and not for the runtime: metadata and extra files. Both are
// copied at load, since the package may change or go after that. Immutable.
class Attachments {
 public:
  explicit Attachments(const formats::ModelFiles& files);

  // Each is sorted by name.
  const std::vector<std::pair<std::string, std::string>>& metadata() const { return metadata_; }
  const std::vector<std::string>& file_names() const { return file_names_; }

  // Throws if there is no such file, or if it could not be read; neither fails the load.
  const std::string& File(std::string_view name) const;

 private:
  std::vector<std::pair<std::string, std::string>> metadata_;
  std::vector<std::string> file_names_;
  std::vector<std::variant<std::string, Error>> files_;
};

}  // namespace aoti::runner
