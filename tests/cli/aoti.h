// Runs the installed program as a user would.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/subprocess.h"

namespace aoti::testing {

inline ProcessResult Aoti(std::vector<std::string> arguments, const ProcessOptions& options = {}) {
  arguments.insert(arguments.begin(), InstalledPath("bin/aoti"));
  return RunProcess(std::move(arguments), options);
}

// Exited with 0, and standard output has all the parts.
inline ::testing::AssertionResult Prints(const ProcessResult& result,
                                         std::initializer_list<std::string_view> parts = {}) {
  if (result.status != 0) return ::testing::AssertionFailure() << result;
  return Mentions(result.out, parts);
}

// Exited with `status`, and with an error that has all the parts.
inline ::testing::AssertionResult Fails(const ProcessResult& result, int status,
                                        std::initializer_list<std::string_view> parts = {}) {
  if (result.status != status || !Mentions(result.err, {"aoti: error: "})) {
    return ::testing::AssertionFailure() << result;
  }
  return Mentions(result.err, parts);
}

}  // namespace aoti::testing
