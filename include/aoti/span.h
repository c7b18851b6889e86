/// @file
/// A read-only std::span for C++17.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

namespace aoti {

/// Borrows a contiguous array. One made from a braced list is valid until the
/// end of the statement, which suits a function argument.
template <typename T>
class Span {
 public:
  using value_type = T;
  using const_iterator = const T*;

  constexpr Span() noexcept = default;
  constexpr Span(std::initializer_list<T> list) noexcept : Span(list.begin(), list.size()) {}

  /// A template, so that {0, 2} is a list and not a null pointer with a size.
  template <typename U, typename = std::enable_if_t<std::is_same_v<const U, const T>>>
  constexpr Span(U* data, size_t size) noexcept : data_(data), size_(size) {}

  template <typename Container,
            typename = std::enable_if_t<std::is_convertible_v<
                decltype(std::data(std::declval<const Container&>())), const T*>>>
  constexpr Span(const Container& container) noexcept
      : Span(std::data(container), std::size(container)) {}

  constexpr const T* data() const noexcept { return data_; }
  constexpr size_t size() const noexcept { return size_; }
  constexpr bool empty() const noexcept { return size_ == 0; }
  constexpr const T* begin() const noexcept { return data_; }
  constexpr const T* end() const noexcept { return data_ + size_; }
  constexpr const T& operator[](size_t i) const noexcept { return data_[i]; }

  std::vector<T> ToVector() const { return {begin(), end()}; }

  friend constexpr bool operator==(Span a, Span b) {
    if (a.size() != b.size()) return false;
    for (size_t i = 0; i < a.size(); ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }
  friend constexpr bool operator!=(Span a, Span b) { return !(a == b); }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace aoti
