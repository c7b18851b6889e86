#include "aoti_shim/core/memory_pool.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>
#include <span>
#include <utility>

#include "base/fail.h"

namespace aoti::shim {
namespace {

// Read on every allocation; this model spares the call to __tls_get_addr.
[[gnu::tls_model("initial-exec")]] thread_local MemoryPool* current_pool = nullptr;

std::atomic<void (*)() noexcept> reclaimer{nullptr};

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

// From this class on, a block is worth counting, and is a mapping of its own, which malloc cannot
// hold on to once it is freed. AddressSanitizer would not see the ends of those.
constexpr uint32_t kFirstLargeClass = SizeClassOf(size_t{128} << 10);
#ifdef __SANITIZE_ADDRESS__
constexpr bool kMapsLargeBlocks = false;
#else
constexpr bool kMapsLargeBlocks = true;
#endif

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
  uint64_t last_scope;
  uint32_t size_class;

  [[gnu::noinline]] static Block* Create(MemoryPool* pool, uint32_t size_class, size_t capacity) {
    Block header{pool, nullptr, UINT64_MAX, size_class};
    void* memory = header.TakeFromSystem(capacity);
    if (memory == nullptr) {
      Reclaim();
      memory = header.TakeFromSystem(capacity);
    }
    if (memory == nullptr) FailToAllocate(capacity);
    AdviseHugePages(memory, capacity);
    return new (memory) Block(header);
  }

  void* TakeFromSystem(size_t bytes) const {
    void* memory = nullptr;
    bytes += sizeof(Block);
    if (!is_mapped()) return posix_memalign(&memory, kAlignment, bytes) == 0 ? memory : nullptr;
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory != MAP_FAILED ? memory : nullptr;
  }

  void ReturnToSystem() {
    if (is_mapped()) {
      munmap(this, sizeof(Block) + capacity());
    } else {
      std::free(this);
    }
  }

  bool is_large() const { return size_class >= kFirstLargeClass; }
  bool is_mapped() const { return kMapsLargeBlocks && is_large(); }
  size_t capacity() const { return CapacityOf(size_class); }
  void* payload() { return this + 1; }
};

MemoryPool::Scope::Scope(MemoryPool& pool) noexcept
    : previous_(std::exchange(current_pool, &pool)) {}

MemoryPool::Scope::~Scope() {
  MemoryPool* pool = std::exchange(current_pool, previous_);
  pool->need_ = 0;
  if (++pool->scopes_ % kScopesPerTrim == 0) pool->Trim();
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
    block->ReturnToSystem();
    return;
  }
  ASAN_POISON_MEMORY_REGION(memory, CapacityOf(block->size_class));
  if (pool == current_pool) {
    if (block->is_large()) [[unlikely]]
      pool->idle_bytes_.fetch_add(block->capacity(), std::memory_order_relaxed);
    pool->Cache(block);
  } else {
    pool->FreeFromOutside(block);
  }
}

[[gnu::noinline]] MemoryPool::Block* MemoryPool::Take(uint32_t size_class) {
  CacheReturned();
  // A block of up to twice the size is better than a new one when shapes vary.
  for (uint32_t step = 0; step <= kStepsPerDoubling; ++step) {
    if (Block* block = TakeCached(size_class + step)) return block;
  }
  const size_t capacity = CapacityOf(size_class);
  if (size_class >= kFirstLargeClass) MakeRoomFor(capacity);
  Block* block = Block::Create(this, size_class, capacity);
  references_.fetch_add(1, std::memory_order_relaxed);
  reserved_bytes_.fetch_add(capacity, std::memory_order_relaxed);
  if (block->is_large()) CountLargeUse(*block);
  block->last_scope = scopes_;
  return block;
}

MemoryPool::Block* MemoryPool::TakeCached(uint32_t size_class) noexcept {
  Block* block = free_lists_[size_class];
  if (block == nullptr) return nullptr;
  free_lists_[size_class] = block->next;
  if (block->is_large()) [[unlikely]] {
    idle_bytes_.fetch_sub(block->capacity(), std::memory_order_relaxed);
    CountLargeUse(*block);
  }
  block->last_scope = scopes_;
  return block;
}

[[gnu::noinline]] void MemoryPool::CountLargeUse(Block& block) noexcept {
  if (block.last_scope == scopes_) return;
  need_ += block.capacity();
  largest_need_since_trim_ = std::max(largest_need_since_trim_, need_);
  if (need_ > largest_need_.load(std::memory_order_relaxed)) {
    largest_need_.store(need_, std::memory_order_relaxed);
  }
}

// The blocks that this scope has not used make way, the smallest first.
void MemoryPool::MakeRoomFor(size_t capacity) noexcept {
  const auto is_spare = [&](const Block& block) {
    return block.is_large() && block.last_scope != scopes_;
  };
  size_t total = need_ + capacity;
  const size_t limit = std::max(total, largest_need_.load(std::memory_order_relaxed));
  for (const Block* block : std::span(free_lists_).subspan(kFirstLargeClass)) {
    for (; block != nullptr; block = block->next) total += is_spare(*block) ? block->capacity() : 0;
  }
  if (total <= limit) return;
  DestroyCachedIf([&](const Block& block) {
    if (total <= limit || !is_spare(block)) return false;
    total -= block.capacity();
    return true;
  });
}

void MemoryPool::Cache(Block* block) noexcept {
  block->next = std::exchange(free_lists_[block->size_class], block);
}

void MemoryPool::CacheReturned(Block* replacement) noexcept {
  Block* chain = returned_.exchange(replacement, std::memory_order_acquire);
  while (chain != nullptr) Cache(std::exchange(chain, chain->next));
}

template <typename Predicate>
void MemoryPool::DestroyCachedIf(const Predicate& goes) noexcept {
  for (Block*& head : free_lists_) {
    for (Block** link = &head; *link != nullptr;) {
      if (!goes(**link)) {
        link = &(*link)->next;
        continue;
      }
      Destroy(std::exchange(*link, (*link)->next));
      references_.fetch_sub(1, std::memory_order_relaxed);  // The owner's remains.
    }
  }
}

[[gnu::noinline]] void MemoryPool::FreeFromOutside(Block* block) noexcept {
  const size_t capacity = block->capacity();
  const bool is_surplus =
      block->is_large() && idle_bytes_.fetch_add(capacity, std::memory_order_relaxed) + capacity >
                               largest_need_.load(std::memory_order_relaxed);
  Block* head = returned_.load(std::memory_order_relaxed);
  do {
    if (is_surplus || head == ClosedMark()) {
      Destroy(block);
      DropReference();
      return;
    }
    block->next = head;
  } while (!returned_.compare_exchange_weak(head, block, std::memory_order_release,
                                            std::memory_order_relaxed));
}

void MemoryPool::Destroy(Block* block) noexcept {
  reserved_bytes_.fetch_sub(block->capacity(), std::memory_order_relaxed);
  if (block->is_large()) idle_bytes_.fetch_sub(block->capacity(), std::memory_order_relaxed);
  block->ReturnToSystem();
}

[[gnu::noinline]] void MemoryPool::Trim() noexcept {
  largest_need_.store(std::exchange(largest_need_since_trim_, 0), std::memory_order_relaxed);
  CacheReturned();
  DestroyCachedIf([&](const Block& block) { return scopes_ - block.last_scope > kScopesPerTrim; });
}

void MemoryPool::ReleaseIdle() noexcept {
  CacheReturned();
  DestroyCachedIf([](const Block&) { return true; });
}

void MemoryPool::SetReclaimer(void (*reclaim)() noexcept) noexcept { reclaimer.store(reclaim); }

void MemoryPool::Reclaim() noexcept {
  if (current_pool != nullptr) current_pool->ReleaseIdle();
  if (const auto reclaim = reclaimer.load()) reclaim();
}

void MemoryPool::Close() noexcept {
  CacheReturned(ClosedMark());
  DestroyCachedIf([](const Block&) { return true; });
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
