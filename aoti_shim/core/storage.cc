#include "aoti_shim/core/storage.h"

#include <algorithm>
#include <new>
#include <vector>

#include "aoti_shim/core/storage_alias.h"
#include "base/fail.h"
#include "base/ledger.h"

namespace aoti::shim {
namespace {

// The deleter that marks an alias.
void ReleaseOriginal(void* /*data*/, void* original) { delete static_cast<Storage*>(original); }

}  // namespace

Storage AliasOf(const Storage& original) {
  return {original.data(), original.nbytes(), original.device(),
          original.kind(), ReleaseOriginal,   new Storage(original)};
}

struct Storage::DerivedEntry {
  const void* type;
  std::vector<int64_t> key;
  std::shared_ptr<void> value;
  DerivedEntry* next;
};

Storage::Storage(void* data, size_t nbytes, Device device, StorageKind kind, Deleter deleter,
                 void* context) {
  try {
    block_ = new Block{{}, static_cast<std::byte*>(data), nbytes, device, kind, deleter, context};
  } catch (...) {
    if (deleter != nullptr) deleter(data, context);
    throw;
  }
}

Storage::Storage(void* data, size_t nbytes, Device device, StorageKind kind,
                 std::shared_ptr<void> owner)
    : Storage(
          data, nbytes, device, kind,
          [](void*, void* context) { delete static_cast<std::shared_ptr<void>*>(context); },
          new std::shared_ptr<void>(std::move(owner))) {}

Storage Storage::AllocateOnHost(size_t nbytes) {
  // One allocation: the elements follow the block, and go when it is deleted.
  static_assert(sizeof(Block) <= MemoryPool::kAlignment);
  auto* memory = static_cast<std::byte*>(
      MemoryPool::Allocate(std::min(nbytes, SIZE_MAX / 2) + MemoryPool::kAlignment));
  Storage storage;
  storage.block_ = ::new (memory)
      Block{{}, memory + MemoryPool::kAlignment, nbytes, Device{}, StorageKind::kOwned};
  return storage;
}

void Storage::Release() noexcept {
  // The only holder needs no atomic write: nobody else can take a reference.
  if (is_shared() && block_->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  for (DerivedEntry* entry = block_->derived.load(std::memory_order_relaxed); entry != nullptr;) {
    delete std::exchange(entry, entry->next);
  }
  if (block_->deleter != nullptr) block_->deleter(block_->data, block_->context);
  delete block_;
}

const void* Storage::FindOrDerive(const void* type, IntSpan key,
                                  FunctionRef<std::shared_ptr<void>()> make) const {
  if (kind() != StorageKind::kConstantWeight) {
    Fail(ErrorCode::kInternal, "data derived from memory that can change would go stale");
  }
  if (block_->deleter == ReleaseOriginal) {
    return static_cast<const Storage*>(block_->context)->FindOrDerive(type, key, make);
  }
  std::unique_ptr<DerivedEntry> fresh;
  DerivedEntry* head = block_->derived.load(std::memory_order_acquire);
  do {
    for (const DerivedEntry* entry = head; entry != nullptr; entry = entry->next) {
      if (entry->type == type && IntSpan(entry->key) == key) return entry->value.get();
    }
    if (!fresh) {
      const timing::Region packing(timing::Phase::kPack);
      fresh = std::make_unique<DerivedEntry>(type, key.ToVector(), make(), nullptr);
    }
    fresh->next = head;
  } while (!block_->derived.compare_exchange_strong(head, fresh.get(), std::memory_order_acq_rel));
  return fresh.release()->value.get();
}

}  // namespace aoti::shim
