// What cuBLASLt and cuDNN have worked out for each problem, which takes far longer than a launch.
#pragma once

#include <aoti/span.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>

namespace aoti::shim::cuda {

// The greatest power of two that divides an address, up to `limit`.
inline int64_t AlignmentOf(const void* address, int64_t limit) {
  const auto bits = static_cast<int64_t>(reinterpret_cast<uintptr_t>(address)) | limit;
  return bits & -bits;
}

// Every number that a plan depends on.
class PlanKey {
 public:
  template <typename... Parts>
  explicit PlanKey(const Parts&... parts) {
    (Add(parts), ...);
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(numbers_.data()), size_ * sizeof(int64_t)};
  }
  friend bool operator==(const PlanKey& a, const PlanKey& b) { return a.bytes() == b.bytes(); }

 private:
  template <typename T>
  void Add(T number) {
    numbers_.at(size_++) = static_cast<int64_t>(number);
  }
  void Add(Span<int64_t> numbers) {
    for (const int64_t number : numbers) Add(number);
  }

  std::array<int64_t, 48> numbers_{};
  size_t size_ = 0;
};

template <typename Plan>
class PlanCache {
 public:
  // The result lasts until the next call.
  template <typename Make>
  Plan& FindOrMake(const PlanKey& key, const Make& make) {
    if (const auto found = plans_.find(key); found != plans_.end()) return found->second;
    // Only dynamic sizes bring this many, and those that are still in use soon come back.
    if (plans_.size() == kCapacity) plans_.clear();
    return plans_.emplace(key, make()).first->second;
  }

 private:
  static constexpr size_t kCapacity = 4096;

  struct Hash {
    size_t operator()(const PlanKey& key) const {
      return std::hash<std::string_view>()(key.bytes());
    }
  };

  std::unordered_map<PlanKey, Plan, Hash> plans_;
};

}  // namespace aoti::shim::cuda
