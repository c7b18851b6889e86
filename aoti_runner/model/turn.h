// Makes threads take turns, in the order in which they came.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "aoti_shim/threads/interruption.h"

namespace aoti::runner {

// It is small, as each session has one: those that wait stand in one line for the whole process.
class Turn {
 public:
  // The turn, for a scope. It throws where it would wait for ever: if this thread has the turn
  // already, or if the one that has it was lost in a fork.
  class Hold {
   public:
    // `waiting` counts this thread while it waits, and `interruption` may end that.
    explicit Hold(Turn& turn, std::atomic<size_t>* waiting = nullptr,
                  shim::Interruption* interruption = nullptr);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    Turn& turn_;
  };

  bool IsHeldByThisThread() const;

  // The forking thread calls these around a fork.
  static void BeforeFork() noexcept;
  static void AfterFork(bool in_child) noexcept;

 private:
  bool TryTake();
  void Wait(std::atomic<size_t>* waiting, shim::Interruption* interruption);

  std::atomic<uint64_t> holder_{0};  // A thread's number.
  std::atomic<uint32_t> in_line_{0};
};

}  // namespace aoti::runner
