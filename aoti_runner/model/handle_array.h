#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/memory_pool.h"

namespace aoti::runner {

// An array of handles that deletes each distinct one that is left in it.
class HandleArray {
 public:
  explicit HandleArray(size_t size) : handles_(static_cast<int64_t>(size)), size_(size) {
    std::ranges::fill(span(), nullptr);
  }
  HandleArray(const HandleArray&) = delete;
  HandleArray& operator=(const HandleArray&) = delete;
  ~HandleArray() {
    const std::span<AtenTensorHandle> all = span();
    std::ranges::sort(all);
    std::for_each(all.begin(), std::ranges::unique(all).begin(), shim::DeleteHandle);
  }

  std::span<AtenTensorHandle> span() const { return {handles_.data(), size_}; }

 private:
  shim::Scratch<AtenTensorHandle> handles_;
  size_t size_;
};

}  // namespace aoti::runner
