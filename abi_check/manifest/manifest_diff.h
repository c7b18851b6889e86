#pragma once

#include <string>
#include <vector>

#include "abi_check/manifest/manifest.h"

namespace aoti::check {

struct Change {
  bool breaking = false;  // Something that worked before might not work after.
  std::string message;
};

// Every difference, the breaking ones first.
std::vector<Change> DiffManifests(const Manifest& before, const Manifest& after);

}  // namespace aoti::check
