// Writes results as JUnit XML, which CI services display.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace aoti::cli {

struct TestCase {
  std::string name;
  std::string failure;  // One line; empty if the case passed.
  std::string details;  // Lines that explain the failure.
};

// The result is well-formed whatever bytes the strings hold.
std::string FormatJUnit(std::string_view suite, const std::vector<TestCase>& cases);

}  // namespace aoti::cli
