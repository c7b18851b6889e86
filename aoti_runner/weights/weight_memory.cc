#include "aoti_runner/weights/weight_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "aoti_shim/core/memory_pool.h"
#include "base/fail.h"

namespace aoti::runner {

// Anonymous, rather than a mapping of the package, which could be overwritten or
// truncated while the model is loaded.
WeightMemory::WeightMemory(size_t size, Pages pages) {
  if (size == 0) return;
  const auto map = [size] {
    return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  };
  void* memory = map();
  if (memory == MAP_FAILED) {
    shim::MemoryPool::Reclaim();
    memory = map();
  }
  if (memory == MAP_FAILED) FailWithErrno("cannot allocate memory for the weights");
  madvise(memory, size, pages == Pages::kHuge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  bytes_ = {static_cast<std::byte*>(memory), size};
}

WeightMemory::~WeightMemory() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

shim::Storage WeightMemory::Carve(size_t offset, size_t size, shim::StorageKind kind) {
  std::byte* const data = bytes_.data() + offset;
  std::shared_ptr<void> pages(
      data, [self = shared_from_this(), offset, size](void*) { self->ReleasePages(offset, size); });
  return {data, size, Device{}, kind, std::move(pages)};
}

void WeightMemory::ReleasePages(size_t offset, size_t size) noexcept {
  // The pages at either end may hold a neighbour too.
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t begin = (offset + page - 1) / page * page;
  const size_t end = (offset + size) / page * page;
  if (begin >= end) return;
  // Or the kernel would in time fill the hole again, to make a huge page.
  madvise(bytes_.data(), bytes_.size(), MADV_NOHUGEPAGE);
  madvise(bytes_.data() + begin, end - begin, MADV_DONTNEED);
}

}  // namespace aoti::runner
