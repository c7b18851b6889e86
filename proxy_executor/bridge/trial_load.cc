#include "proxy_executor/bridge/trial_load.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <exception>
#include <string_view>

#include "base/fail.h"

namespace aoti::proxy::bridge {
namespace {

// The child lacks our other threads, so it may wait for one for ever. That says nothing against
// the library.
constexpr unsigned kPatienceSeconds = 10;
constexpr size_t kLongestMessage = 1000;

[[noreturn]] void LoadAndExit(const std::string& path, int report) noexcept {
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  for (const int signal : {SIGALRM, SIGABRT, SIGSEGV}) std::signal(signal, SIG_DFL);
  alarm(kPatienceSeconds);
  // The compiler takes dlopen to throw nothing, and would leave out the handler.
  void* (*const volatile load)(const char*, int) = dlopen;
  try {
    load(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  } catch (const std::exception& error) {
    std::string_view message = error.what();
    message = message.substr(0, message.find("\nException raised from")).substr(0, kLongestMessage);
    _exit(write(report, message.data(), message.size()) > 0 ? 1 : 2);
  }
  _exit(0);
}

}  // namespace

void CheckLoads(const std::string& path) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) FailWithErrno("cannot make a pipe");
  const pid_t child = fork();
  if (child == 0) LoadAndExit(path, ends[1]);
  int status = 0;
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  std::array<char, kLongestMessage> message{};
  const ssize_t size = read(ends[0], message.data(), message.size());
  for (const int end : ends) close(end);

  if (child < 0) Fail(ErrorCode::kOutOfMemory, "cannot start a process to try it in");
  if (size > 0) {
    Fail(ErrorCode::kInvalidArgument,
         "libtorch refuses it: ", std::string_view(message.data(), size));
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) != SIGALRM) {
    Fail(
        ErrorCode::kInvalidArgument,
        "it crashes while it loads; it may define an op that libtorch already has, or be built for "
        "another version of libtorch");
  }
}

}  // namespace aoti::proxy::bridge
