// The one copy of a model's weights.
//
// The runtime owns them, not the model's library: any number of instances can
// share them, and they can outlive or be replaced under those instances.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "aoti_shim/core/function_ref.h"
#include "aoti_shim/core/storage.h"

namespace aoti::runner {

class Weights {
 public:
  // Reserves `size` bytes, laid out as PyTorch serialises them. `constant` says
  // that the model never writes to any of them.
  Weights(size_t size, bool constant);

  // To be filled before the first call of StorageAt.
  std::span<std::byte> bytes() const { return {static_cast<std::byte*>(memory_.get()), size_}; }

  bool is_mutable() const { return size_ > 0 && kind_ == shim::StorageKind::kMutableWeight; }

  // The storage of the weight at `offset`. Each call gives another alias of it, so
  // instances share its packed copies but do not contend for its reference count.
  shim::Storage StorageAt(size_t offset, size_t size);

  // The same for a weight that no model can write to, and that `rewrite` changes in
  // place when the first instance asks for it.
  shim::Storage RewrittenStorageAt(size_t offset, size_t size,
                                   shim::FunctionRef<void(std::byte*)> rewrite);

 private:
  std::shared_ptr<void> memory_;
  size_t size_;
  shim::StorageKind kind_;
  std::mutex mutex_;
  std::map<size_t, shim::Storage> storages_;
};

}  // namespace aoti::runner
