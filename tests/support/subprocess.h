// Runs a program to its end and captures what it printed.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace aoti::testing {

struct ProcessOptions {
  // "NAME=value" entries, which override this process's environment.
  std::vector<std::string> environment;
  // Sends standard output to this existing file instead of capturing it.
  std::string stdout_path;
};

struct ProcessResult {
  int status = 0;  // The exit status, or 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

// For failure messages: EXPECT_EQ(result.status, 0) << result.
std::ostream& operator<<(std::ostream& stream, const ProcessResult& result);

// Looks command[0] up in PATH unless it has a slash. No shell is involved, and
// standard input is empty. Throws if the program cannot be started.
ProcessResult RunProcess(std::vector<std::string> command, const ProcessOptions& options = {});

}  // namespace aoti::testing
