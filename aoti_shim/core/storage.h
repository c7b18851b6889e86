#pragma once

#include <aoti/device.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "aoti_shim/core/dims.h"
#include "aoti_shim/core/memory_pool.h"
#include "base/function_ref.h"

namespace aoti::shim {

enum class StorageKind : uint8_t {
  // Lives for as long as a tensor refers to it.
  kOwned,
  // Someone else's memory, which may go once the current call returns.
  kBorrowed,
  // A weight that may change: a model's state, or one that the host has lent.
  kMutableWeight,
  // A weight that provably never changes, so data derived from it can be kept.
  kConstantWeight,
};

// A reference to a block of memory that tensors view. Copies share the block,
// from any thread.
class Storage {
 public:
  // Called once, when the last reference goes.
  using Deleter = void (*)(void* data, void* context);

  Storage() = default;
  // Calls `deleter`, which may be null, even if it throws.
  Storage(void* data, size_t nbytes, Device device, StorageKind kind, Deleter deleter = nullptr,
          void* context = nullptr);
  // Keeps `owner` alive for as long as the storage.
  Storage(void* data, size_t nbytes, Device device, StorageKind kind, std::shared_ptr<void> owner);

  // Uninitialised host memory from the current pool.
  static Storage AllocateOnHost(size_t nbytes);

  Storage(const Storage& other) noexcept : block_(other.block_) {
    if (block_ != nullptr) block_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Storage(Storage&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Storage& operator=(Storage other) noexcept {
    Swap(other);
    return *this;
  }
  ~Storage() {
    if (block_ != nullptr) Release();
  }

  void Swap(Storage& other) noexcept { std::swap(block_, other.block_); }

  explicit operator bool() const { return block_ != nullptr; }
  friend bool operator==(const Storage&, const Storage&) = default;

  // These need a non-empty reference.
  std::byte* data() const { return block_->data; }
  size_t nbytes() const { return block_->nbytes; }
  Device device() const { return block_->device; }
  StorageKind kind() const { return block_->kind; }
  bool is_shared() const { return block_->references.load(std::memory_order_acquire) > 1; }

  // Returns the T that is kept under `key`, calling `make` for it the first
  // time. This is where a packed copy of a weight lives: it goes when the weight
  // does. Only for kConstantWeight. The key must cover all that `make` depends
  // on, such as the view's offset, sizes and strides. Lookups take no lock; when
  // threads race, each may call `make` and one result is kept.
  template <typename T, typename Make>
  const T& Derived(IntSpan key, const Make& make) const {
    static constexpr char kTypeTag = 0;
    return *static_cast<const T*>(FindOrDerive(
        &kTypeTag, key, [&]() -> std::shared_ptr<void> { return std::make_shared<T>(make()); }));
  }

 private:
  struct DerivedEntry;
  struct Block : PoolAllocated {
    std::byte* data;
    size_t nbytes;
    Device device;
    StorageKind kind;
    Deleter deleter;
    void* context;
    std::atomic<int32_t> references{1};
    std::atomic<DerivedEntry*> derived{nullptr};
  };

  void Release() noexcept;
  const void* FindOrDerive(const void* type, IntSpan key,
                           FunctionRef<std::shared_ptr<void>()> make) const;

  Block* block_ = nullptr;
};

}  // namespace aoti::shim
