#include "aoti_shim/core/memory_pool.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

#include "schemas/fail.h"

namespace aoti::shim {
namespace {

// Read on every allocation; this model spares the call to __tls_get_addr.
[[gnu::tls_model("initial-exec")]] thread_local MemoryPool* current_pool = nullptr;

constexpr size_t kMaxBytes = size_t{1} << 47;  // The whole address space.

// Classes grow by 64 bytes up to 256, then by four steps to each doubling.
constexpr uint32_t kStepsPerDoubling = 4;

constexpr uint32_t SizeClassOf(size_t bytes) {
  const size_t last_line = (std::max<size_t>(bytes, 1) - 1) / MemoryPool::kAlignment;
  if (last_line < kStepsPerDoubling) return static_cast<uint32_t>(last_line);
  const auto shift = static_cast<uint32_t>(std::bit_width(last_line)) - 3;
  return shift * kStepsPerDoubling + static_cast<uint32_t>(last_line >> shift);
}

constexpr size_t CapacityOf(uint32_t size_class) {
  if (size_class < kStepsPerDoubling) return (size_class + 1) * MemoryPool::kAlignment;
  const size_t steps = size_class % kStepsPerDoubling + kStepsPerDoubling + 1;
  return (steps << (size_class / kStepsPerDoubling - 1)) * MemoryPool::kAlignment;
}

static_assert(CapacityOf(SizeClassOf(257)) == 320 && CapacityOf(SizeClassOf(4096)) == 4096);

[[noreturn]] void FailToAllocate(size_t bytes) {
  Fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate ", bytes, " bytes");
}

// Large buffers are swept by kernels, which then miss the TLB far less often.
void AdviseHugePages(void* memory, size_t bytes) {
  constexpr uintptr_t kHugePage = uintptr_t{2} << 20;
  const size_t lead = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  if (bytes < lead + kHugePage) return;
  madvise(static_cast<char*>(memory) + lead, (bytes - lead) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

// The header in front of every allocation.
struct alignas(MemoryPool::kAlignment) MemoryPool::Block {
  MemoryPool* pool;  // Null for a block that goes straight back to the system.
  Block* next;
  uint32_t size_class;

  [[gnu::noinline]] static Block* Create(MemoryPool* pool, uint32_t size_class, size_t capacity) {
    void* memory = nullptr;
    if (posix_memalign(&memory, kAlignment, sizeof(Block) + capacity) != 0) {
      FailToAllocate(capacity);
    }
    AdviseHugePages(memory, capacity);
    return new (memory) Block{pool, nullptr, size_class};
  }

  void* payload() { return this + 1; }
};

MemoryPool::Scope::Scope(MemoryPool& pool) noexcept
    : previous_(std::exchange(current_pool, &pool)) {}

MemoryPool::Scope::~Scope() {
  MemoryPool* pool = std::exchange(current_pool, previous_);
  if (++pool->scopes_since_trim_ == kScopesPerTrim) pool->Trim();
}

MemoryPool::Ptr MemoryPool::Create() { return Ptr(new MemoryPool); }

void* MemoryPool::Allocate(size_t bytes) {
  static_assert(SizeClassOf(kMaxBytes) + kStepsPerDoubling < kNumClasses);
  if (bytes > kMaxBytes) FailToAllocate(bytes);
  MemoryPool* pool = current_pool;
  if (pool == nullptr) return Block::Create(nullptr, 0, bytes)->payload();
  const uint32_t size_class = SizeClassOf(bytes);
  Block* block = pool->TakeCached(size_class);
  if (block == nullptr) [[unlikely]]
    block = pool->Take(size_class);
  ASAN_POISON_MEMORY_REGION(block->payload(), CapacityOf(block->size_class));
  ASAN_UNPOISON_MEMORY_REGION(block->payload(), bytes);
  return block->payload();
}

void MemoryPool::Free(void* memory) noexcept {
  if (memory == nullptr) return;
  Block* block = static_cast<Block*>(memory) - 1;
  MemoryPool* pool = block->pool;
  if (pool == nullptr) {
    std::free(block);
    return;
  }
  ASAN_POISON_MEMORY_REGION(memory, CapacityOf(block->size_class));
  if (pool == current_pool) {
    pool->Cache(block);
  } else {
    pool->FreeFromOutside(block);
  }
}

[[gnu::noinline]] MemoryPool::Block* MemoryPool::Take(uint32_t size_class) {
  CacheAll(returned_.exchange(nullptr, std::memory_order_acquire));
  // A block of up to twice the size is better than a new one when shapes vary.
  for (uint32_t step = 0; step <= kStepsPerDoubling; ++step) {
    if (Block* block = TakeCached(size_class + step)) return block;
  }
  Block* block = Block::Create(this, size_class, CapacityOf(size_class));
  free_lists_[size_class].used = true;
  references_.fetch_add(1, std::memory_order_relaxed);
  reserved_bytes_.fetch_add(CapacityOf(size_class), std::memory_order_relaxed);
  return block;
}

MemoryPool::Block* MemoryPool::TakeCached(uint32_t size_class) noexcept {
  FreeList& list = free_lists_[size_class];
  Block* block = list.head;
  if (block != nullptr) list = {block->next, true};
  return block;
}

void MemoryPool::Cache(Block* block) noexcept {
  block->next = std::exchange(free_lists_[block->size_class].head, block);
}

void MemoryPool::CacheAll(Block* chain) noexcept {
  while (chain != nullptr) Cache(std::exchange(chain, chain->next));
}

[[gnu::noinline]] void MemoryPool::FreeFromOutside(Block* block) noexcept {
  Block* head = returned_.load(std::memory_order_relaxed);
  do {
    if (head == ClosedMark()) {
      Destroy(block);
      DropReference();
      return;
    }
    block->next = head;
  } while (!returned_.compare_exchange_weak(head, block, std::memory_order_release,
                                            std::memory_order_relaxed));
}

void MemoryPool::Destroy(Block* block) noexcept {
  reserved_bytes_.fetch_sub(CapacityOf(block->size_class), std::memory_order_relaxed);
  std::free(block);
}

void MemoryPool::Trim() noexcept {
  scopes_since_trim_ = 0;
  if (returned_.load(std::memory_order_relaxed) != ClosedMark()) {
    CacheAll(returned_.exchange(nullptr, std::memory_order_acquire));
  }
  for (FreeList& list : free_lists_) {
    if (std::exchange(list.used, false)) continue;
    while (list.head != nullptr) {
      Destroy(std::exchange(list.head, list.head->next));
      references_.fetch_sub(1, std::memory_order_relaxed);  // The owner's remains.
    }
  }
}

void MemoryPool::Close() noexcept {
  CacheAll(returned_.exchange(ClosedMark(), std::memory_order_acquire));
  for (FreeList& list : free_lists_) list.used = false;
  Trim();
  DropReference();
}

void MemoryPool::DropReference() noexcept {
  if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}

MemoryPool::Block* MemoryPool::ClosedMark() noexcept {
  static Block mark{};
  return &mark;
}

}  // namespace aoti::shim
