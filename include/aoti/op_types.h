/// @file
/// The C++ types that an op can take and return, with one trait for each.
///
///     PyTorch's schema          Parameter
///     Tensor, Tensor(a!)        TensorView, MutableTensorView
///     int, SymInt               int64_t
///     float, bool, str          double, bool, std::string_view
///     Scalar                    Scalar
///     ScalarType, Device        DType, Device
///     Layout, MemoryFormat      Layout, MemoryFormat
///     int[], float[]            Span<int64_t>, Span<double>
///     any other T[]             List<T>
///     T?                        std::optional<T>
///
/// std::string and std::vector<T> work too, at the cost of a copy. An op returns
/// void, Tensor, std::optional<Tensor>, std::vector<Tensor>, int64_t, or a
/// std::tuple of those.
#pragma once

#include <aoti/c/plugin.h>
#include <aoti/device.h>
#include <aoti/dtype.h>
#include <aoti/span.h>
#include <aoti/tensor.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace aoti {

/// A number that the model gives as an integer, a float or a bool.
class Scalar {
 public:
  explicit Scalar(const AotiValue& value) noexcept : value_(value) {}

  bool is_float() const noexcept { return value_.kind == AOTI_VALUE_FLOAT; }
  bool is_bool() const noexcept { return value_.kind == AOTI_VALUE_BOOL; }

  /// Converts as static_cast does.
  template <typename T>
  T to() const noexcept {
    return is_float() ? static_cast<T>(value_.as.real) : static_cast<T>(value_.as.integer);
  }

 private:
  AotiValue value_;
};

/// Specialisations give Type(), the type in PyTorch's syntax, and From(value).
template <typename T, typename = void>
struct OpArgument {
  static_assert(sizeof(T) == 0,
                "an op cannot take this type; <aoti/op_types.h> lists those it can");
};

/// Specialisations give Type(), and Emit(result, set), which calls `set` once with
/// an AotiValue whose tensors it has given up.
template <typename T, typename = void>
struct OpResult {
  static_assert(sizeof(T) == 0,
                "an op cannot return this type; <aoti/op_types.h> lists those it can");
};

/// A borrowed list whose elements are made as they are read.
template <typename T>
class List {
 public:
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = T;

    explicit Iterator(const AotiValue* item) noexcept : item_(item) {}
    T operator*() const { return OpArgument<T>::From(*item_); }
    Iterator& operator++() noexcept {
      ++item_;
      return *this;
    }
    bool operator==(Iterator other) const noexcept { return item_ == other.item_; }
    bool operator!=(Iterator other) const noexcept { return item_ != other.item_; }

   private:
    const AotiValue* item_;
  };

  explicit List(const AotiValue& value) noexcept : items_(value.as.items, value.size) {}

  size_t size() const noexcept { return items_.size(); }
  bool empty() const noexcept { return items_.empty(); }
  T operator[](size_t index) const { return OpArgument<T>::From(items_[index]); }
  Iterator begin() const noexcept { return Iterator(items_.begin()); }
  Iterator end() const noexcept { return Iterator(items_.end()); }

 private:
  Span<AotiValue> items_;
};

namespace detail {

template <typename T>
struct IntegerArgument {
  static T From(const AotiValue& value) noexcept { return static_cast<T>(value.as.integer); }
};

template <typename View>
struct TensorArgument {
  static View From(const AotiValue& value) noexcept {
    return View(value.as.tensor->dl_tensor, value.as.tensor->flags);
  }
};

template <typename T>
inline constexpr bool kIsPacked = std::is_same_v<T, int64_t> || std::is_same_v<T, double>;

inline AotiValue TensorValue(DLManagedTensorVersioned* tensor) noexcept {
  AotiValue value{tensor != nullptr ? AOTI_VALUE_TENSOR : AOTI_VALUE_NONE, 0, {}};
  value.as.tensor = tensor;
  return value;
}

}  // namespace detail

template <>
struct OpArgument<TensorView> : detail::TensorArgument<TensorView> {
  static std::string Type() { return "Tensor"; }
};

template <>
struct OpArgument<MutableTensorView> : detail::TensorArgument<MutableTensorView> {
  static std::string Type() { return "Tensor(a!)"; }
};

template <>
struct OpArgument<int64_t> : detail::IntegerArgument<int64_t> {
  static std::string Type() { return "int"; }
};

template <>
struct OpArgument<bool> : detail::IntegerArgument<bool> {
  static std::string Type() { return "bool"; }
};

template <>
struct OpArgument<DType> : detail::IntegerArgument<DType> {
  static std::string Type() { return "ScalarType"; }
};

template <>
struct OpArgument<Layout> : detail::IntegerArgument<Layout> {
  static std::string Type() { return "Layout"; }
};

template <>
struct OpArgument<MemoryFormat> : detail::IntegerArgument<MemoryFormat> {
  static std::string Type() { return "MemoryFormat"; }
};

template <>
struct OpArgument<double> {
  static std::string Type() { return "float"; }
  static double From(const AotiValue& value) noexcept { return value.as.real; }
};

template <>
struct OpArgument<Scalar> {
  static std::string Type() { return "Scalar"; }
  static Scalar From(const AotiValue& value) noexcept { return Scalar(value); }
};

template <>
struct OpArgument<Device> {
  static std::string Type() { return "Device"; }
  static Device From(const AotiValue& value) noexcept {
    return {static_cast<DeviceType>(value.as.device.type), value.as.device.index};
  }
};

template <typename String>
struct OpArgument<String, std::enable_if_t<std::is_same_v<String, std::string_view> ||
                                           std::is_same_v<String, std::string>>> {
  static std::string Type() { return "str"; }
  static String From(const AotiValue& value) { return {value.as.string, value.size}; }
};

template <typename T>
struct OpArgument<Span<T>, std::enable_if_t<detail::kIsPacked<T>>> {
  static std::string Type() { return OpArgument<T>::Type() + "[]"; }
  static Span<T> From(const AotiValue& value) noexcept {
    if constexpr (std::is_same_v<T, double>) {
      return {value.as.reals, value.size};
    } else {
      return {value.as.integers, value.size};
    }
  }
};

template <typename T>
struct OpArgument<List<T>, std::enable_if_t<!detail::kIsPacked<T>>> {
  static std::string Type() { return OpArgument<T>::Type() + "[]"; }
  static List<T> From(const AotiValue& value) noexcept { return List<T>(value); }
};

template <typename T>
struct OpArgument<std::vector<T>> {
  using Borrowed = OpArgument<std::conditional_t<detail::kIsPacked<T>, Span<T>, List<T>>>;
  static std::string Type() { return Borrowed::Type(); }
  static std::vector<T> From(const AotiValue& value) {
    const auto list = Borrowed::From(value);
    return std::vector<T>(list.begin(), list.end());
  }
};

template <typename T>
struct OpArgument<std::optional<T>> {
  static std::string Type() { return OpArgument<T>::Type() + "?"; }
  static std::optional<T> From(const AotiValue& value) {
    if (value.kind == AOTI_VALUE_NONE) return std::nullopt;
    return OpArgument<T>::From(value);
  }
};

template <>
struct OpResult<Tensor> {
  static std::string Type() { return "Tensor"; }
  template <typename Set>
  static void Emit(Tensor& result, const Set& set) {
    set(detail::TensorValue(result.Release()));
  }
};

template <>
struct OpResult<int64_t> {
  static std::string Type() { return "int"; }
  template <typename Set>
  static void Emit(int64_t result, const Set& set) {
    set(AotiValue{AOTI_VALUE_INT, 0, {result}});
  }
};

template <typename T>
struct OpResult<std::optional<T>> {
  static std::string Type() { return OpResult<T>::Type() + "?"; }
  template <typename Set>
  static void Emit(std::optional<T>& result, const Set& set) {
    if (result) {
      OpResult<T>::Emit(*result, set);
    } else {
      set(AotiValue{});
    }
  }
};

template <typename T>
struct OpResult<std::vector<T>> {
  static std::string Type() { return OpResult<T>::Type() + "[]"; }
  template <typename Set>
  static void Emit(std::vector<T>& result, const Set& set) {
    std::vector<AotiValue> items;
    items.reserve(result.size());
    for (T& item : result) {
      OpResult<T>::Emit(item, [&](const AotiValue& value) { items.push_back(value); });
    }
    AotiValue list{AOTI_VALUE_LIST, static_cast<uint32_t>(items.size()), {}};
    list.as.items = items.data();
    set(list);
  }
};

}  // namespace aoti
