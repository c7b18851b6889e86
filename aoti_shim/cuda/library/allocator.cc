#include "aoti_shim/cuda/library/allocator.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "aoti_shim/cuda/library/capture_lock.h"
#include "aoti_shim/cuda/library/status.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

// Eight sizes to each power of two, so that similar requests share blocks.
size_t RoundUp(size_t bytes) {
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 512);
  return (bytes + step - 1) / step * step;
}

void* TryToAllocate(size_t bytes, Memory kind) {
  void* memory = nullptr;
  const cudaError_t status = kind == Memory::kPinned
                                 ? cudaHostAlloc(&memory, bytes, cudaHostAllocPortable)
                                 : cudaMalloc(&memory, bytes);
  if (Succeeded(status)) return memory;
  if (status != cudaErrorMemoryAllocation) Check(status, "allocate memory");
  return nullptr;
}

void GiveBack(void* memory, int32_t device) noexcept {
  Succeeded(device < 0 ? cudaFreeHost(memory) : cudaFree(memory));
}

[[noreturn]] void FailForLackOfMemory(size_t bytes, int32_t device) {
  const size_t wanted = (bytes - 1) / kMebibyte + 1;
  if (device < 0) Fail(ErrorCode::kOutOfMemory, "out of memory: cannot pin ", wanted, " MiB");
  size_t available = 0;
  size_t total = 0;
  Succeeded(cudaMemGetInfo(&available, &total));
  Fail(ErrorCode::kOutOfMemory, "out of memory on cuda:", device, ": cannot allocate ", wanted,
       " MiB, with ", available / kMebibyte, " of its ", total / kMebibyte,
       " MiB free; use smaller inputs, or run fewer at once");
}

}  // namespace

Allocator& Allocator::Get() {
  // Never destroyed: tensors may be freed at exit.
  static auto* const allocator = new Allocator;
  return *allocator;
}

void* Allocator::Allocate(size_t bytes, Memory kind) {
  if (bytes == 0) return nullptr;
  const StreamKey stream = kind == Memory::kPinned ? StreamKey() : CurrentStream().key;
  if (bytes > SIZE_MAX / 4) FailForLackOfMemory(bytes, stream.device);
  if (kind != Memory::kLasting) {
    bytes = RoundUp(bytes);
    if (void* memory = TakeCached(bytes, stream)) return memory;
  }
  return AllocateNew(bytes, kind, stream);
}

void* Allocator::TakeCached(size_t bytes, StreamKey stream) {
  const std::scoped_lock lock(mutex_);
  Pool& pool = pools_[stream];
  if (const Block* block = Take(pool, bytes, pool.frees)) return block->memory;
  Block* const block = TakeFromOthers(bytes, stream);
  if (block == nullptr) return nullptr;
  Assign(*block, pool);
  return block->memory;
}

bool Allocator::HasManyPools() {
  const std::scoped_lock lock(mutex_);
  return pools_.size() > pools_before_release_;
}

void* Allocator::AllocateNew(size_t bytes, Memory kind, StreamKey stream) {
  if (HasManyPools()) ReleaseCached();
  void* memory = TryToAllocate(bytes, kind);
  if (memory == nullptr) {
    ReleaseCached();
    memory = TryToAllocate(bytes, kind);
    if (memory == nullptr) FailForLackOfMemory(bytes, stream.device);
  }
  const std::scoped_lock lock(mutex_);
  try {
    Block& block = blocks_[memory] = {.memory = memory, .bytes = bytes, .device = stream.device};
    if (kind != Memory::kLasting) Assign(block, pools_[stream]);
  } catch (...) {
    blocks_.erase(memory);
    GiveBack(memory, stream.device);
    throw;
  }
  return memory;
}

// The smallest that is less than twice too large, of those among the first `freed_by` frees.
Allocator::Block* Allocator::Take(Pool& pool, size_t bytes, uint64_t freed_by) {
  for (auto list = pool.free.lower_bound(bytes); list != pool.free.end() && list->first < 2 * bytes;
       ++list) {
    for (Block** link = &list->second; *link != nullptr; link = &(*link)->next) {
      if ((*link)->freed_at <= freed_by) return std::exchange(*link, (*link)->next);
    }
  }
  return nullptr;
}

Allocator::Block* Allocator::TakeFromOthers(size_t bytes, StreamKey stream) {
  for (auto& [key, pool] : pools_) {
    if (key.device != stream.device || key == stream || pool.reserved > 0 || !pool.event) continue;
    Block* const block = Take(pool, bytes, pool.checked_frees);
    if (block == nullptr) continue;
    if (Succeeded(cudaEventQuery(pool.event.get()))) return block;
    block->next = std::exchange(*block->list, block);
  }
  return nullptr;
}

void Allocator::Assign(Block& block, Pool& pool) {
  block.list = &pool.free[block.bytes];
  if (block.pool != nullptr) --block.pool->blocks;
  block.pool = &pool;
  ++pool.blocks;
}

void Allocator::Free(void* memory) noexcept {
  if (memory == nullptr) return;
  std::unique_lock lock(mutex_);
  const auto found = blocks_.find(memory);
  if (found == blocks_.end()) return;
  Block& block = found->second;
  if (block.pool != nullptr) {
    block.freed_at = ++block.pool->frees;
    block.next = std::exchange(*block.list, &block);
    return;
  }
  const int32_t device = block.device;
  blocks_.erase(found);
  lock.unlock();
  const OnDevice on_device(device);
  const IdleDevice idle;
  GiveBack(memory, device);
}

void Allocator::Checkpoint(const KnownStream& stream) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto found = pools_.find(stream.key);
  if (found == pools_.end() || found->second.reserved > 0) return;
  Pool& pool = found->second;
  if (!pool.event) {
    cudaEvent_t event = nullptr;
    if (!Succeeded(cudaEventCreateWithFlags(&event, cudaEventDisableTiming))) return;
    pool.event.reset(event);
  }
  if (Succeeded(cudaEventRecord(pool.event.get(), stream.handle))) pool.checked_frees = pool.frees;
}

void Allocator::ReleaseCached() noexcept {
  int device = 0;
  if (!Succeeded(cudaGetDevice(&device))) return;
  const IdleDevice idle;
  if (idle.is_refused()) return;
  const std::scoped_lock lock(mutex_);
  // Other threads may have enqueued more, and freed its memory, during the first wait.
  Succeeded(cudaDeviceSynchronize());
  for (auto entry = pools_.begin(); entry != pools_.end();) {
    auto& [key, pool] = *entry;
    const bool is_ours = pool.reserved == 0 && (key.device == device || key.device < 0);
    if (is_ours) ReleaseFreeBlocks(pool);
    entry = is_ours && pool.blocks == 0 ? pools_.erase(entry) : std::next(entry);
  }
  pools_before_release_ = pools_.size() + kManyPools;
}

void Allocator::ReleaseFreeBlocks(Pool& pool) noexcept {
  for (auto& [bytes, first] : pool.free) {
    while (first != nullptr) {
      const Block block = *std::exchange(first, first->next);
      blocks_.erase(block.memory);
      --pool.blocks;
      GiveBack(block.memory, block.device);
    }
  }
}

void Allocator::Reserve(StreamKey stream) {
  const std::scoped_lock lock(mutex_);
  ++pools_[stream].reserved;
}

void Allocator::Unreserve(StreamKey stream) noexcept {
  const std::scoped_lock lock(mutex_);
  --pools_.find(stream)->second.reserved;
}

}  // namespace aoti::shim::cuda
