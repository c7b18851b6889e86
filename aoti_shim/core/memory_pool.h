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

  // A size class that this many scopes in a row left unused goes back to the system.
  static constexpr uint32_t kScopesPerTrim = 256;

 private:
  struct Block;
  struct FreeList {
    Block* head = nullptr;
    bool used = false;  // Since the last trim.
  };
  static constexpr size_t kNumClasses = 176;

  MemoryPool() = default;

  Block* Take(uint32_t size_class);
  Block* TakeCached(uint32_t size_class) noexcept;
  void Cache(Block* block) noexcept;
  void CacheAll(Block* chain) noexcept;
  void FreeFromOutside(Block* block) noexcept;
  void Destroy(Block* block) noexcept;
  void Trim() noexcept;
  void Close() noexcept;
  void DropReference() noexcept;
  static Block* ClosedMark() noexcept;

  std::array<FreeList, kNumClasses> free_lists_;
  uint32_t scopes_since_trim_ = 0;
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
