// The PyTorch versions whose fixtures this run has.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "tests/support/fixtures.h"

namespace aoti::testing {

// All but the default one.
inline std::vector<std::string> OlderTorchVersions() {
  if (std::getenv("AOTI_TEST_ALL") == nullptr) return {"2.6.0"};
  return {"2.6.0", "2.9.1", "2.14.1"};
}

inline std::vector<std::string> TorchVersions() {
  std::vector<std::string> versions = OlderTorchVersions();
  versions.emplace_back(kDefaultTorchVersion);
  return versions;
}

// Names a test after its version.
inline std::string VersionName(const ::testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '.', '_');
  return name;
}

}  // namespace aoti::testing
