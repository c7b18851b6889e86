#include <ucontext.h>

#include <csignal>
#include <cstdint>
#include <mutex>

#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/link/division_trap.h"
#include "aoti_shim/link/model_team.h"
#include "base/fail.h"

namespace aoti::shim {
namespace {

std::mutex mutex;
int holders = 0;
struct sigaction hosts_action;

// The trapping instruction seems to have called this, with the stack aligned as it happened to be.
[[noreturn, gnu::force_align_arg_pointer]] void LeaveModel(uintptr_t call_site) {
  try {
    Fail(ErrorCode::kModelFailed,
         "integer division by zero, or of the least integer by -1, whose result is too large");
  } catch (...) {
    SetPendingError("a generated kernel");
  }
  AbandonModelCodeAt(call_site);
}

void PassOn(int number, siginfo_t* info, void* context) {
  const struct sigaction action = hosts_action;
  const bool is_fault = info->si_code > 0;
  if (action.sa_handler == SIG_IGN && !is_fault) return;
  const bool is_default = action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN;
  if (is_default || (action.sa_flags & SA_RESETHAND) != 0) {
    static_cast<void>(std::signal(number, SIG_DFL));
  }
  if (is_default) {
    static_cast<void>(std::raise(number));
    return;
  }
  sigset_t blocked = action.sa_mask;
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&blocked, number);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
}

// It returns before anything is thrown, so the signal mask and the floating-point state are
// restored.
void OnSignal(int number, siginfo_t* info, void* context) {
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (info->si_code != FPE_INTDIV || !IsInRunningModel(registers[REG_RIP])) {
    return PassOn(number, info, context);
  }
  // An unwinder looks at the byte before a return address.
  const greg_t call_site = registers[REG_RIP] + 1;
  registers[REG_RSP] -= sizeof(greg_t);
  *reinterpret_cast<greg_t*>(registers[REG_RSP]) = call_site;  // NOLINT(*-no-int-to-ptr)
  registers[REG_RDI] = call_site;
  registers[REG_RIP] = reinterpret_cast<greg_t>(&LeaveModel);
}

}  // namespace

void DivisionTrap::Set() {
  const std::scoped_lock lock(mutex);
  if (holders++ > 0) return;
  struct sigaction ours = {};
  ours.sa_sigaction = OnSignal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  struct sigaction found = {};
  sigaction(SIGFPE, &ours, &found);
  // A host that saved our handler during a run may have put it back since.
  if (found.sa_sigaction != OnSignal) hosts_action = found;
}

void DivisionTrap::Lift() {
  const std::scoped_lock lock(mutex);
  if (--holders > 0) return;
  struct sigaction found = {};
  sigaction(SIGFPE, &hosts_action, &found);
  // The host has chosen another meanwhile.
  if (found.sa_sigaction != OnSignal) sigaction(SIGFPE, &found, nullptr);
}

}  // namespace aoti::shim
