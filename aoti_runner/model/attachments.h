#pragma once

#include <aoti/error.h>

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/package/extra_files.h"

namespace aoti::runner {

// The extra files that a package holds for its user. They are copied at load, since the package may
// change or go after that. Immutable.
class Attachments {
 public:
  explicit Attachments(const formats::ExtraFiles& files);

  // Sorted.
  const std::vector<std::string>& file_names() const { return file_names_; }

  // Throws if there is no such file, or if it could not be read; neither fails the load.
  const std::string& File(std::string_view name) const;

 private:
  std::vector<std::string> file_names_;
  std::vector<std::variant<std::string, Error>> files_;
};

}  // namespace aoti::runner
