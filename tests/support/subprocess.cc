#include "tests/support/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>

#include "base/fail.h"
#include "formats/tensors/file.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

std::vector<std::string> EnvironmentWith(const std::vector<std::string>& overrides) {
  std::vector<std::string> entries = overrides;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view prefix = entry.substr(0, entry.find('=') + 1);
    const auto overrides_it = [&](const std::string& given) { return given.starts_with(prefix); };
    if (std::ranges::none_of(overrides, overrides_it)) entries.emplace_back(entry);
  }
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result) {
  return stream << "status " << result.status << "\nstdout:\n"
                << result.out << "stderr:\n"
                << result.err;
}

ProcessResult RunProcess(std::vector<std::string> command, const ProcessOptions& options) {
  const TempDir captures;  // Files, which unlike pipes never fill up.
  const std::string out = captures.Write("stdout", "");
  const std::string err = captures.Write("stderr", "");
  const std::string& out_target = options.stdout_path.empty() ? out : options.stdout_path;
  std::vector<std::string> environment = EnvironmentWith(options.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out_target.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command.at(0).c_str(), &actions, nullptr, NullTerminated(command).data(),
                   NullTerminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    FailWithErrno(Concat("cannot start ", command[0]));
  }

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) FailWithErrno(Concat("cannot wait for ", command[0]));
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), io::ReadFile(out),
          io::ReadFile(err)};
}

}  // namespace aoti::testing
