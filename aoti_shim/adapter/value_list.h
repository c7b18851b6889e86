#pragma once

#include <aoti/c/plugin.h>

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim {

// An operator's arguments or results as observers see them. It keeps alive all that they point to.
class ValueList {
 public:
  ValueList();
  ValueList(const ValueList&) = delete;
  ValueList& operator=(const ValueList&) = delete;
  ~ValueList();

  std::span<const AotiValue> values() const { return values_; }

  void Add(std::nullopt_t);
  void Add(const Tensor& tensor);  // An undefined one is None.
  void Add(const std::vector<Tensor>& tensors);
  void Add(IntSpan numbers);
  void Add(Span<double> numbers);
  void Add(std::string_view text);
  void Add(double number);
  void Add(DType dtype) { AddInteger(AOTI_VALUE_DTYPE, static_cast<int64_t>(dtype)); }
  void Add(Layout layout) { AddInteger(AOTI_VALUE_LAYOUT, static_cast<int64_t>(layout)); }
  void Add(Device device);
  template <std::integral T>
  void Add(T number) {
    AddInteger(std::same_as<T, bool> ? AOTI_VALUE_BOOL : AOTI_VALUE_INT, number);
  }
  template <typename T>
  void Add(const std::optional<T>& value) {
    value ? Add(*value) : Add(std::nullopt);
  }

  // Makes the value that was added last the one at `index`, which is None until then.
  void MoveLastTo(size_t index);

 private:
  void AddInteger(int32_t kind, int64_t number);
  AotiValue ValueOf(const Tensor& tensor);
  template <typename T>
  T& Keep(T object);

  std::vector<AotiValue> values_;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace aoti::shim
