#include "aoti_runner/model/turn.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

#include "base/fail.h"
#include "base/ledger.h"

namespace aoti::runner {
namespace {

struct Waiter {
  const Turn* turn;
  std::condition_variable wake;
};

struct Line {
  Waiter* FirstFor(const Turn* turn) {
    const auto first = std::ranges::find(waiters, turn, &Waiter::turn);
    return first != waiters.end() ? &*first : nullptr;
  }
  void WakeFirstFor(const Turn* turn) {
    if (Waiter* first = FirstFor(turn)) first->wake.notify_one();
  }
  bool IsLost(uint64_t thread) const {
    return thread != 0 && thread <= threads_before_fork && thread != forking_thread;
  }

  std::mutex mutex;
  std::list<Waiter> waiters;
  uint64_t threads_before_fork = 0;
  uint64_t forking_thread = 0;
};

// Never destroyed, as a host may run a model while the process exits.
Line& TheLine() {
  static Line& line = *new Line;
  return line;
}

std::atomic<uint64_t> threads_numbered{0};
[[gnu::tls_model("initial-exec")]] thread_local uint64_t thread_number = 0;

uint64_t ThisThread() {
  if (thread_number == 0) [[unlikely]]
    thread_number = ++threads_numbered;
  return thread_number;
}

}  // namespace

Turn::Hold::Hold(Turn& turn, std::atomic<size_t>* waiting, shim::Interruption* interruption)
    : turn_(turn) {
  if (turn.in_line_.load() != 0 || !turn.TryTake()) [[unlikely]]
    turn.Wait(waiting, interruption);
}

// Wait writes `in_line_` and then reads `holder_`, so of it and this, one sees the other.
Turn::Hold::~Hold() {
  turn_.holder_.store(0);
  if (turn_.in_line_.load() == 0) [[likely]]
    return;
  const std::scoped_lock lock(TheLine().mutex);
  TheLine().WakeFirstFor(&turn_);
}

bool Turn::IsHeldByThisThread() const { return holder_.load() == ThisThread(); }

bool Turn::TryTake() {
  uint64_t nobody = 0;
  return holder_.compare_exchange_strong(nobody, ThisThread());
}

void Turn::Wait(std::atomic<size_t>* waiting, shim::Interruption* interruption) {
  if (IsHeldByThisThread()) {
    Fail(ErrorCode::kInvalidArgument,
         "a custom op uses the state of the run that called it, which cannot come free; give it "
         "another session, or load the model a second time");
  }
  const timing::Region timed(timing::Phase::kWait);
  Line& line = TheLine();
  std::unique_lock lock(line.mutex);
  if (line.IsLost(holder_.load())) {
    Fail(ErrorCode::kInvalidArgument,
         "this process was forked while another thread's run was writing to the model's buffers; "
         "start a new session, or load the model again");
  }
  const auto place = line.waiters.emplace(line.waiters.end(), this);
  ++in_line_;
  if (waiting != nullptr) ++*waiting;
  const auto leave = [&] {
    if (waiting != nullptr) --*waiting;
    --in_line_;
    line.waiters.erase(place);
  };
  try {
    while (line.FirstFor(this) != &*place || !TryTake()) {
      shim::Interruption::Wait(interruption, place->wake, lock);
    }
  } catch (...) {
    leave();
    line.WakeFirstFor(this);
    throw;
  }
  leave();
}

void Turn::BeforeFork() noexcept { TheLine().mutex.lock(); }

void Turn::AfterFork(bool in_child) noexcept {
  Line& line = TheLine();
  if (in_child) {
    std::construct_at(&line.waiters);  // Their threads are gone.
    line.forking_thread = ThisThread();
    line.threads_before_fork = threads_numbered.load();
  }
  line.mutex.unlock();
}

}  // namespace aoti::runner
