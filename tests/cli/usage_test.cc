#include <gtest/gtest.h>

#include "tests/cli/aoti.h"

namespace aoti::testing {
namespace {

TEST(UsageTest, EveryHelpHasExamples) {
  EXPECT_TRUE(Prints(Aoti({"--help"}), {"run", "inspect", "bench", "Examples:"}));
  for (const std::string name : {"run", "inspect", "bench"}) {
    EXPECT_TRUE(Prints(Aoti({name, "--help"}), {"--model", "Examples:\n  aoti " + name}));
  }
}

TEST(UsageTest, PrintsTheVersion) { EXPECT_TRUE(Prints(Aoti({"--version"}), {"aoti 1."})); }

TEST(UsageTest, WrongUsageExitsWithTwo) {
  EXPECT_TRUE(Fails(Aoti({}), 2, {"aoti --help"}));
  EXPECT_TRUE(Fails(Aoti({"rnu", "m.pt2"}), 2, {"unknown subcommand 'rnu'"}));
  EXPECT_TRUE(Fails(Aoti({"run"}), 2, {"MODEL", "aoti run --help"}));
  const std::vector<std::vector<std::string>> wrong_options = {
      {"--nope"},
      {"--ops"},
      {"--ops", ""},
      {"--nodes", ""},
      {"-i"},
      {"--repeat", "0"},
      {"--repeat", "1.5"},
      {"--threads", "-1"},
      {"-o", "y.txt"},
      {"--shape", "8x10"},
      {"--shape", "x=8x"},
      {"--rtol", "1"},
      {"--expect", ""},
      {"--atol", "nan", "--expect", "y.npy"}};
  for (std::vector<std::string> arguments : wrong_options) {
    const std::string option = arguments.front();
    arguments.insert(arguments.begin(), {"run", "m.pt2"});
    EXPECT_TRUE(Fails(Aoti(arguments), 2, {option}));
  }
}

TEST(UsageTest, NestedSubcommandsHaveTheirOwnHelpAndErrors) {
  EXPECT_TRUE(Prints(Aoti({"ops", "stub", "--help"}), {"--force", "Examples:\n  aoti ops stub"}));
  EXPECT_TRUE(Fails(Aoti({"ops"}), 2, {"aoti ops --help"}));
  EXPECT_TRUE(Fails(Aoti({"ops", "stbu"}), 2, {"unknown subcommand 'stbu'"}));
  EXPECT_TRUE(Fails(Aoti({"ops", "stub"}), 2, {"MODEL", "aoti ops stub --help"}));
  EXPECT_TRUE(Fails(Aoti({"ops", "stub", "m.pt2", "x"}), 2, {"unexpected argument 'x'"}));
  EXPECT_TRUE(Fails(Aoti({"ops", "stub", "m.pt2", "--force"}), 2, {"--output"}));
}

TEST(UsageTest, AMissingModelExitsWithOne) {
  for (const char* name : {"run", "inspect", "bench"}) {
    EXPECT_TRUE(Fails(Aoti({name, "absent.pt2"}), 1, {"absent.pt2"}));
  }
}

TEST(UsageTest, EscapesControlCharacters) {
  EXPECT_TRUE(Fails(Aoti({"run", "\x1b[2J.pt2"}), 1, {R"(\x1b[2J.pt2)"}));
}

TEST(UsageTest, AFailedWriteToStandardOutputIsAFailure) {
  EXPECT_TRUE(Fails(Aoti({"--help"}, {.stdout_path = "/dev/full"}), 1, {"standard output"}));
}

}  // namespace
}  // namespace aoti::testing
