// Lends instances of a model to the threads that run it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "aoti_runner/instance.h"

namespace aoti::runner {

// A thread gets the instance that it used last if that is idle, and then writes to
// no memory that other threads use. Failing that it gets the idle one that was used
// most recently, then a new one, and at the limit it waits.
//
// A newcomer may overtake those that wait, which spares short runs a context switch
// each. That stops once the first in line has waited for a millisecond.
class InstancePool {
  struct Slot;

 public:
  // Called with no lock held, and from several threads at once.
  using Factory = std::function<std::unique_ptr<Instance>()>;

  // The sole use of one instance, for a scope.
  class Lease {
   public:
    // May wait. Throws if no instance can ever come free, as each is held by a run
    // that has called back into the model.
    explicit Lease(InstancePool& pool);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Instance& operator*() const { return *slot_.instance; }
    Instance* operator->() const { return slot_.instance.get(); }

   private:
    friend InstancePool;

    InstancePool& pool_;
    Slot& slot_;
    const Lease* outer_;  // The one that this thread took before, from any pool.
  };

  // Makes the first instance, and throws if that fails. Should a later one fail,
  // the thread that wanted it waits for one of the others.
  InstancePool(Factory factory, size_t limit);

  // The number of CPUs that the process may use, and at least 2.
  static size_t DefaultLimit();

 private:
  // Two cache lines, which processors fetch as a pair.
  struct alignas(128) Slot {
    std::atomic<bool> idle{false};  // Never while `instance` is null.
    std::atomic<uint64_t> last_used{0};
    std::unique_ptr<Instance> instance;

    bool TryTake() { return idle.load() && idle.exchange(false); }
  };
  class Waiter;

  Slot& Take();
  Slot& Search();
  void Return(Slot& slot) noexcept;
  size_t HeldByThisThread() const;

  // These need `mutex_`.
  Slot* TakeIdle();
  Slot* TryToGrow(std::unique_lock<std::mutex>& lock);
  Slot& Wait(std::unique_lock<std::mutex>& lock);

  Factory factory_;
  std::vector<Slot> slots_;

  // Read by every run, and written under `mutex_`.
  std::atomic<uint64_t> searches_{0};  // The clock of `last_used`.
  std::atomic<bool> wake_wanted_{false};
  std::atomic<bool> overdue_{false};

  std::mutex mutex_;
  size_t size_ = 1;      // The slots that have an instance, which come first.
  size_t creating_ = 0;  // Instances under construction.
  size_t held_by_waiters_ = 0;
  std::list<std::condition_variable> line_;
};

}  // namespace aoti::runner
