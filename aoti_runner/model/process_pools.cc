#include "aoti_runner/model/process_pools.h"

#include <pthread.h>

#include <mutex>
#include <new>
#include <vector>

#include "aoti_runner/model/instance_pool.h"
#include "aoti_runner/model/turn.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::runner {
namespace {

struct Pools {
  std::mutex mutex;  // Taken before any pool's own.
  std::vector<InstancePool*> list;
  bool handles_forks = false;
};

// Never destroyed, as a host may release a model while the process exits.
Pools& ThePools() {
  static Pools& pools = *new Pools;
  return pools;
}

void ReleaseIdleMemory() noexcept {
  const std::scoped_lock lock(ThePools().mutex);
  for (InstancePool* pool : ThePools().list) pool->ReleaseIdleMemory();
}

void BeforeFork() noexcept {
  shim::EndWorkersBeforeFork();
  ThePools().mutex.lock();
  for (InstancePool* pool : ThePools().list) pool->BeforeFork();
  Turn::BeforeFork();
}

template <bool kInChild>
void AfterFork() noexcept {
  Turn::AfterFork(kInChild);
  for (InstancePool* pool : ThePools().list) pool->AfterFork(kInChild);
  ThePools().mutex.unlock();
  if (kInChild) shim::NoteForkInChild();
}

}  // namespace

void AddToProcess(InstancePool& pool) {
  Pools& pools = ThePools();
  const std::scoped_lock lock(pools.mutex);
  if (!pools.handles_forks) {
    if (pthread_atfork(BeforeFork, AfterFork<false>, AfterFork<true>) != 0) throw std::bad_alloc();
    pools.handles_forks = true;
    shim::MemoryPool::SetReclaimer(ReleaseIdleMemory);
  }
  pools.list.push_back(&pool);
}

void RemoveFromProcess(InstancePool& pool) noexcept {
  const std::scoped_lock lock(ThePools().mutex);
  std::erase(ThePools().list, &pool);
}

}  // namespace aoti::runner
