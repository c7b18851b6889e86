#include "aoti_runner/model/instance_pool.h"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <tuple>
#include <utility>

#include "aoti_runner/model/process_pools.h"
#include "aoti_shim/threads/cpu_quota.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/ledger.h"

namespace aoti::runner {
namespace {

constexpr std::chrono::milliseconds kPatience{1};

// Used on every run; this model spares the call to __tls_get_addr.
[[gnu::tls_model("initial-exec")]] thread_local const InstancePool::Lease* newest_lease = nullptr;
// One for all pools: it is only a first guess.
[[gnu::tls_model("initial-exec")]] thread_local size_t last_slot = 0;

std::unique_ptr<Instance> MakeInstance(const Program& program, const Weights& weights) {
  const timing::Region linking(timing::Phase::kLink);
  return std::make_unique<Instance>(program, weights);
}

}  // namespace

// A thread's place in the line.
class InstancePool::Waiter {
 public:
  explicit Waiter(InstancePool& pool)
      : pool_(pool), place_(pool.line_.emplace(pool.line_.end())), held_(pool.HeldByThisThread()) {
    pool_.held_by_waiters_ += held_;
  }
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() {
    if (is_first()) pool_.overdue_.store(false, std::memory_order_relaxed);
    pool_.held_by_waiters_ -= held_;
    pool_.line_.erase(place_);
    if (!pool_.line_.empty()) pool_.line_.front().notify_one();
  }

  bool is_first() const { return place_ == pool_.line_.begin(); }
  bool would_deadlock() const {
    return held_ > 0 && pool_.held_by_waiters_ == pool_.size_ + pool_.creating_;
  }
  void Sleep(std::unique_lock<std::mutex>& lock, shim::Interruption* interruption) const {
    shim::Interruption::Wait(interruption, *place_, lock);
  }

 private:
  InstancePool& pool_;
  std::list<std::condition_variable>::iterator place_;
  size_t held_;
};

InstancePool::Lease::Lease(InstancePool& pool, shim::Interruption* interruption)
    : pool_(pool), slot_(pool.Take(interruption)), outer_(std::exchange(newest_lease, this)) {}

InstancePool::Lease::~Lease() {
  newest_lease = outer_;
  pool_.Return(slot_);
}

InstancePool::InstancePool(const Program& program, std::shared_ptr<const Weights> weights,
                           std::unique_ptr<Instance> first, size_t limit)
    : program_(program), slots_(limit), weights_(std::move(weights)) {
  slots_.front().instance = std::move(first);
  slots_.front().idle = true;
  AddToProcess(*this);
}

InstancePool::~InstancePool() { RemoveFromProcess(*this); }

// Waiters look only with the lock held, so none finds a slot taken for this.
void InstancePool::ReleaseIdleMemory() noexcept {
  const std::scoped_lock lock(mutex_);
  for (Slot& slot : std::span(slots_).first(size_)) {
    if (!slot.TryTake()) continue;
    slot.instance->pool().ReleaseIdle();
    slot.idle.store(true);
  }
}

void InstancePool::AfterFork(bool in_child) noexcept {
  // A custom op that forks is within a run, whose slot must stay where it is.
  if (in_child && HeldByThisThread() == 0) ForgetOtherThreads();
  mutex_.unlock();
}

// What those threads were using is in an unknown state, so it is never destroyed.
void InstancePool::ForgetOtherThreads() noexcept {
  const std::span filled = std::span(slots_).first(std::exchange(size_, 0));
  for (Slot& slot : filled) {
    std::unique_ptr<Instance> instance = std::move(slot.instance);
    if (!slot.TryTake()) {
      std::ignore = instance.release();
      continue;
    }
    Slot& place = slots_[size_++];
    place.instance = std::move(instance);
    place.generation = slot.generation;
    place.idle.store(true);
  }
  creating_ = held_by_waiters_ = waiting_for_turn_ = 0;
  overdue_ = wake_wanted_ = false;
  std::construct_at(&line_);
}

std::shared_ptr<const Weights> InstancePool::weights() const {
  const std::scoped_lock lock(mutex_);
  return weights_;
}

void InstancePool::Replace(std::span<InstancePool* const> pools,
                           const std::shared_ptr<const Weights>& weights) {
  // What is swapped out for these goes after the locks are released.
  struct Next {
    std::shared_ptr<const Weights> weights;
    std::vector<std::unique_ptr<Instance>> instances;
    std::span<Slot> filled;
  };
  std::vector<Next> next(pools.size());
  // With all of them held, no run has the new weights until every pool does.
  std::vector<std::unique_lock<std::mutex>> locks;
  locks.reserve(pools.size());
  while (locks.size() < pools.size()) {
    InstancePool& pool = *pools[locks.size()];
    Next& its = next[locks.size()];
    locks.emplace_back(pool.mutex_);
    if (its.instances.size() >= pool.size_ + pool.creating_) continue;
    locks.clear();
    its.instances.push_back(MakeInstance(pool.program_, *weights));
  }
  // Nothing fails from here on.
  for (size_t i = 0; i < pools.size(); ++i) {
    next[i].weights = std::exchange(pools[i]->weights_, weights);
    pools[i]->successors_.swap(next[i].instances);
    pools[i]->generation_.fetch_add(1);
    next[i].filled = std::span(pools[i]->slots_).first(pools[i]->size_);
  }
  locks.clear();
  for (size_t i = 0; i < pools.size(); ++i) {
    for (Slot& slot : next[i].filled) pools[i]->RenewIfIdle(slot);
  }
}

InstancePool::Usage InstancePool::ReadUsage() const {
  const std::scoped_lock lock(mutex_);
  const uint64_t turned_away = turned_away_.load();
  Usage usage{.runs = {turned_away, turned_away, turned_away},
              .waiting = line_.size() + creating_ + waiting_for_turn_};
  for (const Slot& slot : std::span(slots_).first(size_)) usage.runs += slot.runs.Read();
  return usage;
}

size_t InstancePool::DefaultLimit() {
  // OpenMP counts for the calling thread, which the host may have pinned. The main
  // thread's set is the process's, unless OpenMP has pinned that one.
  cpu_set_t cpus{};
  sched_getaffinity(getpid(), sizeof(cpus), &cpus);
  static const int openmp_cpus = omp_get_num_procs();  // Once: it writes to a shared buffer.
  const int count = std::max(openmp_cpus, CPU_COUNT(&cpus));
  return std::max(2, shim::WithinQuota(count, count, shim::CpuQuota()));
}

InstancePool::Slot& InstancePool::Take(shim::Interruption* interruption) {
  Slot* slot = &slots_[last_slot < slots_.size() ? last_slot : 0];
  if (overdue_.load(std::memory_order_relaxed) || !slot->TryTake()) [[unlikely]] {
    slot = &Search(interruption);
    last_slot = slot - slots_.data();
  }
  if (slot->generation != generation_.load()) [[unlikely]]
    RenewTaken(*slot);
  return *slot;
}

InstancePool::Slot& InstancePool::Search(shim::Interruption* interruption) {
  const timing::Region waiting(timing::Phase::kWait);
  std::unique_lock lock(mutex_);
  searches_.fetch_add(1, std::memory_order_relaxed);
  Slot* slot = overdue_.load(std::memory_order_relaxed) ? nullptr : TakeIdle();
  if (slot == nullptr) slot = TryToGrow(lock);
  if (size_ + creating_ == 0) Fail(ErrorCode::kOutOfMemory, "cannot make an instance of the model");
  return slot != nullptr ? *slot : Wait(lock, interruption);
}

void InstancePool::Return(Slot& slot) noexcept {
  slot.last_used.store(searches_.load(std::memory_order_relaxed), std::memory_order_relaxed);
  const uint64_t generation = slot.generation;
  // Wait and Replace each write their variable and then read `idle`, so of them and
  // this thread, one sees the other.
  slot.idle.store(true);
  if (wake_wanted_.load()) [[unlikely]] {
    const std::scoped_lock lock(mutex_);
    wake_wanted_.store(false);
    if (!line_.empty()) line_.front().notify_one();
  }
  if (generation != generation_.load()) [[unlikely]]
    RenewIfIdle(slot);
}

void InstancePool::RenewTaken(Slot& slot) noexcept {
  std::unique_lock lock(mutex_);
  const std::unique_ptr<Instance> old = MoveSuccessorIn(slot);
  lock.unlock();
}

// Waiters look only with the lock held, so none finds the slot taken for this.
void InstancePool::RenewIfIdle(Slot& slot) noexcept {
  std::unique_lock lock(mutex_);
  if (slot.generation == generation_.load() || !slot.TryTake()) return;
  const std::unique_ptr<Instance> old = MoveSuccessorIn(slot);
  slot.idle.store(true);
  lock.unlock();
}

std::unique_ptr<Instance> InstancePool::MoveSuccessorIn(Slot& slot) noexcept {
  std::unique_ptr<Instance> old = std::exchange(slot.instance, std::move(successors_.back()));
  successors_.pop_back();
  slot.generation = generation_.load();
  return old;
}

size_t InstancePool::HeldByThisThread() const {
  size_t count = 0;
  for (const Lease* lease = newest_lease; lease != nullptr; lease = lease->outer_) {
    if (&lease->pool_ == this) ++count;
  }
  return count;
}

InstancePool::Slot* InstancePool::TakeIdle() {
  while (true) {
    Slot* best = nullptr;
    for (Slot& slot : std::span(slots_).first(size_)) {
      if (slot.idle && (best == nullptr || slot.last_used > best->last_used)) best = &slot;
    }
    if (best == nullptr || best->TryTake()) return best;
  }
}

InstancePool::Slot* InstancePool::TryToGrow(std::unique_lock<std::mutex>& lock) {
  if (size_ + creating_ == slots_.size()) return nullptr;
  ++creating_;
  std::shared_ptr<const Weights> weights = weights_;
  const uint64_t generation = generation_.load();
  lock.unlock();
  std::unique_ptr<Instance> instance;
  try {
    instance = MakeInstance(program_, *weights);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the instances that exist will serve.
  }
  weights.reset();
  lock.lock();
  --creating_;
  if (instance == nullptr) {
    // A callback may have been counting on this one.
    for (std::condition_variable& waiter : line_) waiter.notify_one();
    return nullptr;
  }
  Slot& slot = slots_[size_++];
  slot.instance = std::move(instance);
  slot.generation = generation;
  return &slot;
}

InstancePool::Slot& InstancePool::Wait(std::unique_lock<std::mutex>& lock,
                                       shim::Interruption* interruption) {
  const auto due = std::chrono::steady_clock::now() + kPatience;
  const Waiter waiter(*this);
  while (!waiter.would_deadlock()) {
    if (waiter.is_first()) {
      if (std::chrono::steady_clock::now() >= due) overdue_.store(true, std::memory_order_relaxed);
      wake_wanted_.store(true);
      if (Slot* slot = TakeIdle()) return *slot;
    }
    waiter.Sleep(lock, interruption);
  }
  Fail(ErrorCode::kInvalidArgument,
       "a custom op runs the model that called it, and none of the model's instances (", size_,
       ") can come free; raise max_instances, or load the model a second time");
}

}  // namespace aoti::runner
