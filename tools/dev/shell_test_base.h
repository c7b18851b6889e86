// A base for tests that drive the build's scripts and products from a shell.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace aoti::testing {

class ShellTest : public ::testing::Test {
 protected:
  ShellTest() { std::filesystem::create_directories(dir_); }
  ~ShellTest() override { std::filesystem::remove_all(dir_); }

  // Runs `script` in bash, with $DIR naming this test's own folder. Returns whether it succeeded.
  bool Run(const std::string& script) {
    Write("script", "DIR=$(dirname \"$0\")\nexec >\"$DIR/output\" 2>&1\nset -e\n" + script);
    const int status = std::system(("bash '" + dir_ + "/script'").c_str());
    std::ostringstream text;
    text << std::ifstream(dir_ + "/output").rdbuf();
    output_ = text.str();
    return status == 0;
  }

  ::testing::AssertionResult Printed(const std::string& text) const {
    return ::testing::AssertionResult(output_.find(text) != std::string::npos) << output_;
  }

  void Write(const std::string& name, const std::string& text) const {
    std::ofstream(dir_ + "/" + name) << text;
  }

  const std::string dir_ = ::testing::TempDir() + "shell";
  std::string output_;  // The last script's stdout and stderr.
};

}  // namespace aoti::testing
