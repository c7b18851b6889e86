// Lends instances of a model to the threads that run it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "aoti_runner/model/instance.h"
#include "aoti_runner/model/run_tally.h"
#include "aoti_shim/threads/interruption.h"

namespace aoti::runner {

// A thread gets the instance that it used last if that is idle, and then writes to
// no memory that other threads use. Failing that it gets the idle one that was used
// most recently, then a new one, and at the limit it waits.
//
// A newcomer may overtake those that wait, which spares short runs a context switch
// each. That stops once the first in line has waited for a millisecond.
//
// An instance never changes its weights. New weights bring a new instance for each
// slot, which moves in as soon as no run has that slot.
class InstancePool {
  struct Slot;

 public:
  // The sole use of one instance, for a scope.
  class Lease {
   public:
    // May wait. Throws if no instance can ever come free, as each is held by a run
    // that has called back into the model, or if `interruption`, which may be null, ends the wait.
    Lease(InstancePool& pool, shim::Interruption* interruption);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Instance& operator*() const { return *slot_.instance; }
    Instance* operator->() const { return slot_.instance.get(); }
    // Its slot has one, which outlives the instance.
    RunTally& runs() const { return slot_.runs; }

   private:
    friend InstancePool;

    InstancePool& pool_;
    Slot& slot_;
    const Lease* outer_;  // The one that this thread took before, from any pool.
  };

  struct Usage {
    RunTally::Counts runs;
    size_t waiting = 0;  // For an instance to come free, or to be made.
  };

  // `first` is an instance of `program` over `weights`. Should a later one fail to
  // be made, the thread that wanted it waits for one of the others.
  InstancePool(const Program& program, std::shared_ptr<const Weights> weights,
               std::unique_ptr<Instance> first, size_t limit);
  InstancePool(const InstancePool&) = delete;
  InstancePool& operator=(const InstancePool&) = delete;
  ~InstancePool();

  // Those that the next lease gets.
  std::shared_ptr<const Weights> weights() const;

  // Gives every later lease from any of `pools` an instance over `weights`, or throws and changes
  // nothing. It waits for no lease. Calls must not overlap. The pools come oldest first.
  static void Replace(std::span<InstancePool* const> pools,
                      const std::shared_ptr<const Weights>& weights);

  Usage ReadUsage() const;
  // The runs that wait for their turn, and so have not yet asked for a lease.
  std::atomic<size_t>& waiting_for_turn() { return waiting_for_turn_; }
  // Counts a run that failed before it had a lease.
  void CountTurnedAway() { ++turned_away_; }

  // Frees what the idle instances keep for their next run.
  void ReleaseIdleMemory() noexcept;

  // The forking thread calls these around a fork. In the child, instances that other threads held
  // are lost, as those threads are.
  void BeforeFork() noexcept { mutex_.lock(); }
  void AfterFork(bool in_child) noexcept;

  // The number of CPUs that the process may use, within its quota, and at least 2.
  static size_t DefaultLimit();

 private:
  // Two cache lines, which processors fetch as a pair.
  struct alignas(128) Slot {
    std::atomic<bool> idle{false};  // Never while `instance` is null.
    std::atomic<uint64_t> last_used{0};
    // Written with both the slot and `mutex_` held.
    std::unique_ptr<Instance> instance;
    uint64_t generation = 0;
    RunTally runs;

    bool TryTake() { return idle.load() && idle.exchange(false); }
  };
  class Waiter;

  // How many leases the calling thread has.
  size_t HeldByThisThread() const;

  Slot& Take(shim::Interruption* interruption);
  Slot& Search(shim::Interruption* interruption);
  void Return(Slot& slot) noexcept;
  void RenewTaken(Slot& slot) noexcept;
  void RenewIfIdle(Slot& slot) noexcept;

  // These need `mutex_`.
  // Returns the old instance, which is slow to destroy.
  std::unique_ptr<Instance> MoveSuccessorIn(Slot& slot) noexcept;
  void ForgetOtherThreads() noexcept;
  Slot* TakeIdle();
  Slot* TryToGrow(std::unique_lock<std::mutex>& lock);
  Slot& Wait(std::unique_lock<std::mutex>& lock, shim::Interruption* interruption);

  const Program& program_;
  std::vector<Slot> slots_;

  // Read by every run, and written under `mutex_`.
  std::atomic<uint64_t> searches_{0};  // The clock of `last_used`.
  std::atomic<uint64_t> generation_{0};
  std::atomic<bool> wake_wanted_{false};
  std::atomic<bool> overdue_{false};

  std::atomic<size_t> waiting_for_turn_{0};
  std::atomic<uint64_t> turned_away_{0};

  mutable std::mutex mutex_;
  std::shared_ptr<const Weights> weights_;
  // Over `weights_`: one for each older instance, even one under construction.
  std::vector<std::unique_ptr<Instance>> successors_;
  size_t size_ = 1;      // The slots that have an instance, which come first.
  size_t creating_ = 0;  // Instances under construction.
  size_t held_by_waiters_ = 0;
  std::list<std::condition_variable> line_;
};

}  // namespace aoti::runner
