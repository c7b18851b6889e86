#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "aoti_shim/cuda/interface.h"
#include "aoti_shim/cuda/library/devices.h"
#include "aoti_shim/cuda/library/owned.h"

namespace aoti::shim::cuda {

// Caches device memory, so that a steady-state run never calls cudaMalloc or waits.
//
// A block belongs to the stream that it was last allocated on. That stream may have it again as
// soon as it is freed, since its work runs in order. Another stream may once the owner has passed
// a checkpoint that came after the free. Freeing never touches a stream: the caller may have
// destroyed it by then.
class Allocator {
 public:
  // The process has one.
  static Allocator& Get();

  // See Library, in interface.h.
  void* Allocate(size_t bytes, Memory kind);
  void Free(void* memory) noexcept;
  void ReleaseCached() noexcept;

  // Marks the work that is on `stream` now, as the last to use the blocks that it has freed.
  void Checkpoint(const KnownStream& stream) noexcept;

  // While a stream is reserved, its blocks stay its own even when they are free: a graph that was
  // captured on it goes on using them.
  void Reserve(StreamKey stream);
  void Unreserve(StreamKey stream) noexcept;

 private:
  struct Pool;
  struct Block {
    void* memory = nullptr;
    size_t bytes = 0;
    int32_t device = -1;     // -1 for pinned memory.
    Pool* pool = nullptr;    // Null if it is not to be cached.
    Block** list = nullptr;  // Where in its pool it goes, so that freeing allocates nothing.
    Block* next = nullptr;
    uint64_t freed_at = 0;
  };
  struct Pool {
    std::map<size_t, Block*> free;  // By size.
    size_t blocks = 0;              // Free or not.
    uint64_t frees = 0;
    // The frees that `event` comes after.
    uint64_t checked_frees = 0;
    Event event;
    int reserved = 0;  // By how many graphs.
  };

  Allocator() = default;

  void* TakeCached(size_t bytes, StreamKey stream);
  bool HasManyPools();
  void* AllocateNew(size_t bytes, Memory kind, StreamKey stream);

  // These need `mutex_`.
  static Block* Take(Pool& pool, size_t bytes, uint64_t freed_by);
  static void Assign(Block& block, Pool& pool);
  Block* TakeFromOthers(size_t bytes, StreamKey stream);
  void ReleaseFreeBlocks(Pool& pool) noexcept;

  std::mutex mutex_;
  std::map<StreamKey, Pool> pools_;
  std::unordered_map<void*, Block> blocks_;
  // A caller that makes a stream for each run leaves a pool behind each time.
  size_t pools_before_release_ = kManyPools;

  static constexpr size_t kManyPools = 256;
};

// Stream-ordered memory for a scope.
struct FreeMemory {
  void operator()(void* memory) const noexcept { Allocator::Get().Free(memory); }
};
using Buffer = std::unique_ptr<void, FreeMemory>;

inline Buffer NewBuffer(size_t bytes) {
  return Buffer(Allocator::Get().Allocate(bytes, Memory::kStreamOrdered));
}

}  // namespace aoti::shim::cuda
