#include "aoti_runner/weights.h"

#include <sys/mman.h>

#include "aoti_shim/core/storage_alias.h"
#include "schemas/fail.h"

namespace aoti::runner {
namespace {

// A copy rather than a mapping of the file, which could be overwritten or
// truncated while the model is loaded.
std::shared_ptr<void> MapMemory(size_t size) {
  if (size == 0) return nullptr;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) FailWithErrno("cannot allocate memory for the weights");
  madvise(memory, size, MADV_HUGEPAGE);
  return {memory, [size](void* mapped) { munmap(mapped, size); }};
}

}  // namespace

Weights::Weights(size_t size, bool constant)
    : memory_(MapMemory(size)),
      size_(size),
      kind_(constant ? shim::StorageKind::kConstantWeight : shim::StorageKind::kMutableWeight) {}

shim::Storage Weights::StorageAt(size_t offset, size_t size) {
  const std::scoped_lock lock(mutex_);
  shim::Storage& storage = storages_[offset];
  if (!storage) storage = {bytes().data() + offset, size, Device{}, kind_, memory_};
  return AliasOf(storage);
}

shim::Storage Weights::RewrittenStorageAt(size_t offset, size_t size,
                                          shim::FunctionRef<void(std::byte*)> rewrite) {
  const std::scoped_lock lock(mutex_);
  shim::Storage& storage = storages_[offset];
  if (!storage) {
    shim::Storage rewritten(bytes().data() + offset, size, Device{},
                            shim::StorageKind::kConstantWeight, memory_);
    rewrite(rewritten.data());
    storage = std::move(rewritten);
  }
  return AliasOf(storage);
}

}  // namespace aoti::runner
