// Whatever the handler reaches must be async-signal-safe: no allocation, lock or stdio.

#include "aoti_runner/cli/fatal_signals.h"

#include <fcntl.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace aoti::cli {
namespace {

struct FatalSignal {
  int number;
  std::string_view name;
  std::string_view cause;
  std::string_view advice;  // For a fault in the model's code.
};

constexpr auto kSignals = std::to_array<FatalSignal>({
    {SIGFPE, "SIGFPE", "integer division by zero or overflow", ""},
    {SIGSEGV, "SIGSEGV", "invalid memory access",
     "the likely reasons are an input that the model was not compiled for, where input checks are "
     "absent or off, and a damaged library"},
    {SIGBUS, "SIGBUS", "access to unavailable memory",
     "the likely reasons are a full memory and a damaged library"},
    {SIGILL, "SIGILL", "illegal instruction",
     "it was probably compiled for a CPU with features that this one lacks; compile it on this "
     "one"},
    {SIGABRT, "SIGABRT", "aborted by a failed assertion, an uncaught exception or a corrupt heap",
     ""},
});

// Drops what does not fit.
class Text {
 public:
  Text& operator<<(std::string_view part) {
    size_ += part.copy(letters_.data() + size_, letters_.size() - size_);
    return *this;
  }
  std::string_view view() const { return {letters_.data(), size_}; }

 private:
  std::array<char, 1024> letters_{};
  size_t size_ = 0;
};

uintptr_t FaultingInstruction([[maybe_unused]] const ucontext_t& context) {
#ifdef __x86_64__
  return static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
#else
  return 0;
#endif
}

// A line of /proc/self/maps starts with "<begin>-<end>".
bool Covers(std::string_view line, uintptr_t address) {
  uintptr_t begin = 0;
  uintptr_t end = 0;
  const char* const last = line.end();
  const char* const dash = std::from_chars(line.begin(), last, begin, 16).ptr;
  if (dash != last) std::from_chars(dash + 1, last, end, 16);
  return begin <= address && address < end;
}

// The last part of the path of the file that is mapped at `address`; empty if there is none.
Text FileAt(uintptr_t address) {
  Text file;
  const int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (maps < 0) return file;
  Text line;
  std::array<char, 512> chunk{};
  for (ssize_t count = 0; (count = read(maps, chunk.data(), chunk.size())) > 0;) {
    for (const char letter : std::string_view(chunk.data(), static_cast<size_t>(count))) {
      if (letter != '\n') {
        line << (letter >= ' ' && letter <= '~' ? std::string_view(&letter, 1) : "?");
        continue;
      }
      const size_t slash = line.view().rfind('/');
      if (slash != std::string_view::npos && Covers(line.view(), address)) {
        file << line.view().substr(slash + 1);
      }
      line = {};
    }
  }
  close(maps);
  return file;
}

Text Describe(const FatalSignal& fatal, const siginfo_t& info, const ucontext_t& context) {
  Text message;
  message << "aoti: error: " << fatal.name << ": ";
  const bool is_fault = info.si_code > 0;
  if (!is_fault && info.si_pid != getpid()) return message << "sent by another process\n";
  const bool floating = fatal.number == SIGFPE && is_fault && info.si_code != FPE_INTDIV &&
                        info.si_code != FPE_INTOVF;
  message << (floating ? "floating-point trap" : fatal.cause);

  const Text file = is_fault ? FileAt(FaultingInstruction(context)) : Text();
  // The runtime maps models, and op libraries that were built for PyTorch, from such files.
  if (file.view().starts_with("memfd:aoti")) {
    message << " in the model's code";
    if (!fatal.advice.empty()) message << "; " << fatal.advice;
  } else if (!file.view().empty()) {
    message << " in " << file.view();
  }
  return message << "\n";
}

void OnFatalSignal(int number, siginfo_t* info, void* context) {
  // A kernel's threads tend to fault together. The first speaks, and ends the others.
  static constinit std::atomic_flag reporting;
  while (reporting.test_and_set()) pause();

  const Text message = Describe(*std::ranges::find(kSignals, number, &FatalSignal::number), *info,
                                *static_cast<const ucontext_t*>(context));
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, message.view().data(), message.view().size());
  // It is delivered on return, so a core dump shows the fault and not this handler.
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

// So that the handler can run after the stack has overflowed.
void ProvideAlternateStack() {
  static std::array<std::byte, size_t{64} << 10> space;
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {.ss_sp = space.data(), .ss_flags = 0, .ss_size = space.size()};
  sigaltstack(&stack, nullptr);
}

}  // namespace

void ReportFatalSignals() {
  ProvideAlternateStack();
  struct sigaction action = {};
  action.sa_sigaction = OnFatalSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigemptyset(&action.sa_mask);
  for (const FatalSignal& fatal : kSignals) sigaddset(&action.sa_mask, fatal.number);
  for (const FatalSignal& fatal : kSignals) {
    struct sigaction current = {};
    if (sigaction(fatal.number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL) {
      sigaction(fatal.number, &action, nullptr);
    }
  }
}

}  // namespace aoti::cli
