#pragma once

#include <aoti/span.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "base/fail.h"
#include "base/limits.h"

namespace aoti::shim {

using IntSpan = Span<int64_t>;

// A list of sizes, strides or axes, which allocates nothing at ordinary ranks.
class Dims {
 public:
  Dims() = default;
  explicit Dims(size_t size, int64_t value = 0) { resize(size, value); }
  Dims(IntSpan values) { Assign(values); }
  Dims(std::initializer_list<int64_t> values) { Assign(values); }

  Dims(const Dims& other) { *this = other; }
  Dims(Dims&& other) noexcept { *this = std::move(other); }
  Dims& operator=(const Dims& other) {
    if (heap_ || other.heap_) [[unlikely]] {
      if (this != &other) AssignToHeap(other);
    } else {
      inline_ = other.inline_;
      size_ = other.size_;
    }
    return *this;
  }
  Dims& operator=(Dims&& other) noexcept {
    inline_ = other.inline_;
    heap_ = std::move(other.heap_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~Dims() = default;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* data() { return heap_ ? heap_->data() : inline_.data(); }
  const int64_t* data() const { return heap_ ? heap_->data() : inline_.data(); }
  int64_t* begin() { return data(); }
  int64_t* end() { return data() + size_; }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + size_; }
  int64_t& operator[](size_t i) { return data()[i]; }
  int64_t operator[](size_t i) const { return data()[i]; }
  int64_t& back() { return data()[size_ - 1]; }
  int64_t back() const { return data()[size_ - 1]; }

  void resize(size_t size, int64_t value = 0) {
    Reserve(size);
    for (size_t i = size_; i < size; ++i) data()[i] = value;
    size_ = size;
  }
  void push_back(int64_t value) { resize(size_ + 1, value); }
  void insert(size_t position, int64_t value) {
    push_back(value);
    std::rotate(begin() + position, end() - 1, end());
  }
  void erase(size_t position) {
    std::rotate(begin() + position, begin() + position + 1, end());
    --size_;
  }

  friend bool operator==(const Dims& a, const Dims& b) { return IntSpan(a) == IntSpan(b); }
  friend bool operator==(const Dims& a, IntSpan b) { return IntSpan(a) == b; }

 private:
  static constexpr size_t kInlineSize = 6;

  void Assign(IntSpan values) {
    if (values.size() > kInlineSize || heap_) [[unlikely]]
      return AssignToHeap(values);
    size_ = values.size();
    // A fixed trip count keeps the compiler from calling memcpy for a few words.
#pragma GCC unroll 6
    for (size_t i = 0; i < kInlineSize; ++i) {
      if (i == values.size()) break;
      inline_[i] = values[i];
    }
  }

  [[gnu::noinline]] void AssignToHeap(IntSpan values) {
    Reserve(values.size());
    size_ = values.size();
    std::ranges::copy(values, data());
  }

  void Reserve(size_t size) {
    if (size <= kInlineSize) [[likely]]
      return;
    if (std::cmp_greater(size, kMaxRank)) {
      Fail(ErrorCode::kInvalidArgument, "a tensor has at most ", kMaxRank, " dimensions, not ",
           size);
    }
    if (heap_) return;
    heap_ = std::make_unique<std::array<int64_t, kMaxRank>>();
    std::ranges::copy(inline_, heap_->begin());
  }

  // Zeroed, since a model's own input checks read sizes without testing the rank.
  std::array<int64_t, kInlineSize> inline_{};
  std::unique_ptr<std::array<int64_t, kMaxRank>> heap_;
  size_t size_ = 0;
};

}  // namespace aoti::shim
