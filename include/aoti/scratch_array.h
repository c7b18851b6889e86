/// @file
/// A detail of the other headers.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace aoti::detail {

/// An uninitialised array that is on the stack at ordinary lengths.
template <typename T, size_t kInlineSize = 16>
class ScratchArray {
 public:
  explicit ScratchArray(size_t size) : heap_(size > kInlineSize ? size : 0) {}
  T* data() noexcept { return heap_.empty() ? inline_.data() : heap_.data(); }

 private:
  std::array<T, kInlineSize> inline_;
  std::vector<T> heap_;
};

}  // namespace aoti::detail
