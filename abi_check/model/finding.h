#pragma once

#include <string>
#include <string_view>

namespace aoti::check {

// One reason why a model cannot load.
struct Finding {
  std::string_view kind;  // A literal, of those that docs/manifest.md lists.
  std::string message;
  std::string remedy;
};

}  // namespace aoti::check
