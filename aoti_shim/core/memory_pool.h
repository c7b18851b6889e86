#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace aoti::shim {

// Recycles host memory by size class, so that a steady-state run makes no call
// to malloc and touches no fresh page.
//
// A pool serves the one thread that is inside its Scope, with no lock and no
// atomic operation. Its blocks may be freed from any thread at any time, even
// after it is closed: that is how outputs outlive their model.
//
// Its idle large blocks never add up to more than one recent scope has used.
class MemoryPool {
 public:
  static constexpr size_t kAlignment = 64;

  struct Closer {
    void operator()(MemoryPool* pool) const noexcept { pool->Close(); }
  };
  using Ptr = std::unique_ptr<MemoryPool, Closer>;

  // Makes `pool` serve this thread. At most one thread may be in a pool's scope.
  class Scope {
   public:
    explicit Scope(MemoryPool& pool) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    MemoryPool* previous_;
  };

  static Ptr Create();

  // Takes from this thread's pool, or from the system outside any Scope. Never
  // null: throws kOutOfMemory.
  static void* Allocate(size_t bytes);
  // Accepts null.
  static void Free(void* memory) noexcept;

  // The bytes that this pool has taken from the system, in use or not.
  size_t reserved_bytes() const { return reserved_bytes_.load(std::memory_order_relaxed); }

  // Returns every idle block to the system. No other thread may be in its scope.
  void ReleaseIdle() noexcept;

  // Sets what is called to release the idle blocks of other pools, before an allocation fails.
  static void SetReclaimer(void (*reclaim)() noexcept) noexcept;
  // Releases all that can be, so that a failed allocation is worth another try.
  static void Reclaim() noexcept;

  // A block that this many scopes in a row left unused goes back to the system.
  static constexpr uint32_t kScopesPerTrim = 64;

 private:
  struct Block;
  static constexpr size_t kNumClasses = 176;

  MemoryPool() = default;

  Block* Take(uint32_t size_class);
  Block* TakeCached(uint32_t size_class) noexcept;
  void CountLargeUse(Block& block) noexcept;
  void MakeRoomFor(size_t capacity) noexcept;
  void Cache(Block* block) noexcept;
  void CacheReturned(Block* replacement = nullptr) noexcept;
  template <typename Predicate>
  void DestroyCachedIf(const Predicate& goes) noexcept;
  void FreeFromOutside(Block* block) noexcept;
  void Destroy(Block* block) noexcept;
  void Trim() noexcept;
  void Close() noexcept;
  void DropReference() noexcept;
  static Block* ClosedMark() noexcept;

  std::array<Block*, kNumClasses> free_lists_{};
  uint64_t scopes_ = 0;  // That have ended, and so the number of the current one.
  // These count bytes of large blocks. A scope needs those that it uses.
  size_t need_ = 0;  // Of the current scope.
  size_t largest_need_since_trim_ = 0;
  std::atomic<size_t> largest_need_{0};  // Since the trim before the last.
  std::atomic<size_t> idle_bytes_{0};
  // A stack of blocks that were freed outside the scope, or ClosedMark().
  std::atomic<Block*> returned_{nullptr};
  std::atomic<size_t> reserved_bytes_{0};
  // One for the owner, and one for each block taken from the system.
  std::atomic<size_t> references_{1};
};

// Inherit from this to put a class's objects in the current pool.
struct PoolAllocated {
  static void* operator new(size_t bytes) { return MemoryPool::Allocate(bytes); }
  static void operator delete(void* memory) noexcept { MemoryPool::Free(memory); }
};

// An uninitialised, aligned array of trivial elements from the current pool.
template <typename T>
class Scratch {
 public:
  explicit Scratch(int64_t count)
      : data_(static_cast<T*>(MemoryPool::Allocate(static_cast<size_t>(count) * sizeof(T)))) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { MemoryPool::Free(data_); }

  T* data() const { return data_; }
  T& operator[](int64_t i) const { return data_[i]; }

 private:
  T* data_;
};

}  // namespace aoti::shim
