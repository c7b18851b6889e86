// Every output file goes through io::ReplaceFile.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "formats/tensors/file.h"
#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/subprocess.h"

namespace aoti::testing {
namespace {

namespace fs = std::filesystem;

// The limit on a file's size stands in for a full disk. The pipe lets the message past it.
ProcessResult AotiWithoutRoom(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"bash", "-o", "pipefail", "-c", R"((ulimit -f 1; exec "$@") 2>&1 | cat)",
                    "bash", InstalledPath("bin/aoti")});
  return RunProcess(arguments);
}

TEST(OutputFilesTest, AFullDiskLeavesTheOldFileAndNoOther) {
  const TempDir folder;
  const std::string path = folder.Write("out", "old");
  std::vector<std::string> check = {"check", "--junit", path};
  check.resize(40, FixturePath("mlp"));
  for (const std::vector<std::string>& command : {{"abi", "dump", "-o", path}, check}) {
    const ProcessResult result = AotiWithoutRoom(command);
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_TRUE(Mentions(result.out, {"cannot write", "File too large"}));
    EXPECT_EQ(io::ReadFile(path), "old");
    EXPECT_EQ(folder.List(), std::vector<std::string>{"out"});
  }
}

// The system kills a process that writes past the limit.
void DieWhileReplacing(const std::string& path) {
  const rlimit none = {};
  const rlimit half = {.rlim_cur = 50'000, .rlim_max = 50'000};
  setrlimit(RLIMIT_CORE, &none);
  setrlimit(RLIMIT_FSIZE, &half);
  static_cast<void>(std::signal(SIGXFSZ, SIG_DFL));
  io::ReplaceFile(path, std::string(100'000, 'x'));
}

TEST(OutputFilesDeathTest, AKillLeavesTheOldFile) {
  const TempDir folder;
  const std::string path = folder.Write("out", "old");
  EXPECT_EXIT(DieWhileReplacing(path), ::testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_EQ(io::ReadFile(path), "old");

  // Only a file system with unnamed files can promise that nothing is left over.
  const int unnamed = open(folder.path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  if (unnamed < 0) return;
  close(unnamed);
  EXPECT_EQ(folder.List(), std::vector<std::string>{"out"});
}

TEST(OutputFilesTest, ALinkStaysALinkEvenIfItsFileIsNew) {
  const TempDir folder;
  fs::create_symlink("new", folder.Path("link"));
  io::ReplaceFile(folder.Path("link"), "bytes");
  EXPECT_TRUE(fs::is_symlink(folder.Path("link")));
  EXPECT_EQ(io::ReadFile(folder.Path("new")), "bytes");

  fs::create_symlink("loop", folder.Path("loop"));
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { io::ReplaceFile(folder.Path("loop"), ""); }), {"form a loop"}));
}

TEST(OutputFilesTest, APipeIsWrittenToAndNotReplaced) {
  const TempDir folder;
  const std::string path = folder.Path("pipe");
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  io::ReplaceFile(path, "bytes");
  std::array<char, 8> received{};
  EXPECT_EQ(read(reader, received.data(), received.size() - 1), 5);
  close(reader);
  EXPECT_STREQ(received.data(), "bytes");
}

TEST(OutputFilesTest, StandardOutputKeepsWhatComesBeforeAndAfter) {
  const ProcessResult result =
      RunProcess({"bash", "-c", R"(echo before; "$0" abi dump -o /dev/stdout; echo after)",
                  InstalledPath("bin/aoti")});
  EXPECT_TRUE(result.out.starts_with("before\n{")) << result;
  EXPECT_TRUE(result.out.ends_with("}\nafter\n")) << result;
}

}  // namespace
}  // namespace aoti::testing
