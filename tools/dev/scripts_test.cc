#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <string>
#include <thread>
#include <utility>

#include "tools/dev/shell_test_base.h"

namespace aoti::testing {
namespace {

// Serves files over HTTP on a free loopback port, by the last part of their path.
class FileServer {
 public:
  explicit FileServer(std::map<std::string, std::string> files) : files_(std::move(files)) {
    address_.sin_family = AF_INET;
    address_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* address = reinterpret_cast<sockaddr*>(&address_);
    socklen_t size = sizeof(address_);
    EXPECT_EQ(bind(socket_, address, size), 0);
    EXPECT_EQ(getsockname(socket_, address, &size), 0);
    EXPECT_EQ(listen(socket_, 4), 0);
    thread_ = std::thread([this] {
      for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client)) {
        Answer(client);
      }
    });
  }

  ~FileServer() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  std::string Url() const { return "http://127.0.0.1:" + std::to_string(ntohs(address_.sin_port)); }

 private:
  void Answer(int client) const {
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n") && read(client, &byte, 1) == 1;) {
      request += byte;
    }
    const std::string path = request.substr(0, request.find(" HTTP/"));
    const auto file = files_.find(path.substr(path.rfind('/') + 1));
    const std::string reply = file == files_.end() ? "HTTP/1.0 404 Not Found\r\n\r\n"
                                                   : "HTTP/1.0 200 OK\r\n\r\n" + file->second;
    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  const std::map<std::string, std::string> files_;
  const int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_{};
  std::thread thread_;
};

// Stands in for micromamba: makes the prefix, logs the call, and fails while $DIR/fail exists.
constexpr char kInstaller[] = R"sh(#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
mkdir "$2" "$2/conda-meta" || exit
echo "{\"extracted_package_dir\": \"$DIR\"}" >"$2/conda-meta/lib-x-1.0-0.json"
echo call >>"$DIR/calls"
[ ! -e "$DIR/fail" ]
)sh";

class EnvironmentTest : public ShellTest {
 protected:
  // Makes a PATH that has the basic tools but no conda installer.
  void SetUp() override {
    ASSERT_TRUE(Run(R"(
      mkdir "$DIR/bin"
      for tool in basename bash chmod cp curl dirname flock grep head mkdir mktemp mv readlink \
          realpath rm sed sha256sum touch uname wget; do
        if path=$(type -P $tool); then ln -s "$path" "$DIR/bin"; fi
      done)"));
    Write("installer", kInstaller);
  }

  // Runs `script` with common.sh loaded and an empty home.
  bool RunInFreshHome(const std::string& script) {
    return Run(R"(export DIR HOME=$DIR/home PATH=$DIR/bin; source tools/dev/common.sh;)" + script);
  }

  void PutInstallerOnPath(const std::string& name) {
    ASSERT_TRUE(Run(R"(install "$DIR/installer" "$DIR/bin/)" + name + "\""));
  }

  std::string InstallerCalls() {
    Run(R"(grep -c call "$DIR/calls" 2>/dev/null || echo 0)");
    return output_;
  }
};

TEST_F(EnvironmentTest, UsesAnInstallerFromPath) {
  for (const std::string name : {"conda", "mamba", "micromamba"}) {
    PutInstallerOnPath(name);
    EXPECT_TRUE(RunInFreshHome("find_installer"));
    EXPECT_EQ(output_, dir_ + "/bin/" + name + "\n");
  }
}

TEST_F(EnvironmentTest, ConcurrentCommandsCreateItOnce) {
  PutInstallerOnPath("micromamba");
  EXPECT_TRUE(RunInFreshHome("env_prefix build & env_prefix build; wait $!")) << output_;
  EXPECT_TRUE(Printed("/home/.cache/aoti-runner/envs/build-"));
  EXPECT_EQ(InstallerCalls(), "1\n");
}

TEST_F(EnvironmentTest, KeepsEachPackagesLicense) {
  PutInstallerOnPath("micromamba");
  std::filesystem::create_directories(dir_ + "/info/licenses");
  Write("info/licenses/COPYING", "terms");
  EXPECT_TRUE(RunInFreshHome(R"sh(grep terms "$(env_prefix build)/licenses/lib-x/COPYING")sh"))
      << output_;
}

TEST_F(EnvironmentTest, StartsAgainAfterAFailedCreation) {
  PutInstallerOnPath("micromamba");
  Write("fail", "");
  EXPECT_FALSE(RunInFreshHome("env_prefix build"));
  EXPECT_TRUE(Printed("could not install the packages"));
  std::filesystem::remove(dir_ + "/fail");
  EXPECT_TRUE(RunInFreshHome("env_prefix build")) << output_;
  EXPECT_EQ(InstallerCalls(), "2\n");
}

class FetchTest : public EnvironmentTest {
 protected:
  void SetUp() override {
    EnvironmentTest::SetUp();
    if (!Run("type -P curl || type -P wget")) GTEST_SKIP() << "needs curl or wget";
    ASSERT_TRUE(Run(R"(sha256sum <"$DIR/installer" | head -c 64)"));
    checksum_ = output_;
  }

  bool CreateEnvironment(const FileServer& server) {
    return RunInFreshHome("AOTI_MICROMAMBA_MIRROR=" + server.Url() + "; env_prefix build");
  }

  void ExpectNothingKeptOrRun() {
    EXPECT_TRUE(Run(R"(find "$DIR/home" -type f -path '*/micromamba-*')"));
    EXPECT_EQ(output_, "");
    EXPECT_EQ(InstallerCalls(), "0\n");
  }

  std::string checksum_;
};

TEST_F(FetchTest, RunsADownloadWhoseChecksumMatchesAndKeepsIt) {
  EXPECT_TRUE(CreateEnvironment(FileServer(
      {{"micromamba-linux-64", kInstaller}, {"micromamba-linux-64.sha256", checksum_ + "\n"}})))
      << output_;
  ASSERT_TRUE(Run(R"(rm -r "$DIR/home/.cache/aoti-runner/envs")"));
  EXPECT_TRUE(CreateEnvironment(FileServer({}))) << output_;
  EXPECT_EQ(InstallerCalls(), "2\n");
}

TEST_F(FetchTest, RefusesADownloadWhoseChecksumDiffers) {
  EXPECT_FALSE(CreateEnvironment(FileServer({{"micromamba-linux-64", std::string(kInstaller) + "#"},
                                             {"micromamba-linux-64.sha256", checksum_}})));
  EXPECT_TRUE(Printed("wrong checksum"));
  EXPECT_TRUE(Printed("expected " + checksum_));
  ExpectNothingKeptOrRun();
}

TEST_F(FetchTest, RefusesADownloadWithoutAChecksum) {
  EXPECT_FALSE(CreateEnvironment(FileServer({{"micromamba-linux-64", kInstaller}})));
  EXPECT_TRUE(Printed("could not download"));
  ExpectNothingKeptOrRun();
}

class CountTest : public ShellTest {
 protected:
  // The summary of a run of one test program that wrote `log` and ended with `verdict`.
  std::string Count(const std::string& log, const std::string& verdict, int bazel_status) {
    Write("a log", log);
    Write("events", R"({"id":{"testResult":{}},"testResult":{"testActionOutput":[)"
                    R"({"name":"test.log","uri":"file://)" +
                        dir_ + R"(/a%20log"}],"status":")" + verdict + "\"}}\n");
    Run(R"(bash tools/dev/count_tests.sh "$DIR/events" )" + std::to_string(bazel_status));
    return output_;
  }

  const std::string ok_ = "[       OK ] A.One (0 ms)\n";
};

TEST_F(CountTest, CountsEachCaseOnce) {
  EXPECT_EQ(Count(ok_ + "[  FAILED  ] A.Two (1 ms)\n[  SKIPPED ] A.Three (0 ms)\n"
                        "[  FAILED  ] 1 test, listed below:\n[  FAILED  ] A.Two\n",
                  "FAILED", 3),
            "1 passed, 1 failed, 1 skipped\n");
  EXPECT_EQ(Count(ok_ + ok_, "PASSED", 0), "2 passed, 0 failed\n");
}

TEST_F(CountTest, AddsTheOperatorTests) {
  Count(ok_, "PASSED", 0);
  Write("operators", "FAIL (1) aten::sort\n7 passed, 2 failed\n");
  Run(R"(bash tools/dev/count_tests.sh "$DIR/events" 1 "$DIR/operators")");
  EXPECT_EQ(output_, "8 passed, 2 failed\n");
}

TEST_F(CountTest, CountsACrashOrABuildErrorAsAFailure) {
  EXPECT_EQ(Count(ok_, "FAILED", 3), "1 passed, 1 failed\n");
  EXPECT_EQ(Count(ok_, "PASSED", 1), "1 passed, 1 failed\n");
}

}  // namespace
}  // namespace aoti::testing
