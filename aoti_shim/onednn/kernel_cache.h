#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "aoti_shim/onednn/interface.h"

namespace aoti::shim::onednn {

// All that a kernel depends on, as bytes. Building one allocates nothing.
class KernelKey {
 public:
  KernelKey(const Problem& problem, const Window& window, int threads);

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), size_ * sizeof(int64_t)};
  }

 private:
  void Add(Span<int64_t> values);

  std::array<int64_t, 96> words_;
  size_t size_ = 0;
};

// Keeps the kernels that were used last. Thread-safe; a kernel that is dropped
// stays valid for those who hold it.
class KernelCache {
 public:
  explicit KernelCache(size_t capacity) : capacity_(capacity) {}

  // Calls `make` with no lock held: when threads race, each may make a kernel.
  template <typename Make>
  std::shared_ptr<const Kernel> FindOrMake(const KernelKey& key, const Make& make) {
    std::shared_ptr<const Kernel> kernel = Find(key.bytes());
    if (kernel == nullptr) {
      kernel = make();
      Insert(key.bytes(), kernel);
    }
    return kernel;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const Kernel> kernel;
  };

  std::shared_ptr<const Kernel> Find(std::string_view key);
  void Insert(std::string_view key, const std::shared_ptr<const Kernel>& kernel);

  size_t capacity_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The most recently used comes first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index_;
};

}  // namespace aoti::shim::onednn
