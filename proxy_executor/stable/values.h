// The values of PyTorch's stable ABI: 64 untagged bits, whose type a schema gives.
#pragma once

#include <aoti/c/plugin.h>

#include <cstdint>
#include <forward_list>
#include <span>
#include <string>
#include <vector>

#include "schemas/op_schema.h"

namespace aoti::proxy::stable {

// A tensor is a handle, a string a std::string*, a list a List*, and an optional
// null or a Value*. Each owns what it points to. An optional's cell comes from
// plain `new`, since libraries that target 2.12 or older make and free it themselves.
using Value = uint64_t;
using List = std::vector<Value>;

template <typename T>
T* AsPointer(Value value) {
  return reinterpret_cast<T*>(value);  // NOLINT(performance-no-int-to-ptr)
}
inline Value FromPointer(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// Makes an owning copy of an argument.
Value Box(const AotiValue& value, const schemas::OpType& type);

// Frees what `value` owns. Zero owns nothing, whatever the type.
void Release(Value value, const schemas::OpType& type) noexcept;

// Releases the values of a stack, one for each of `types`, when it goes.
template <typename Typed>
class StackOwner {
 public:
  StackOwner(const Value* stack, const std::vector<Typed>& types) : stack_(stack), types_(types) {}
  StackOwner(const StackOwner&) = delete;
  StackOwner& operator=(const StackOwner&) = delete;
  ~StackOwner() {
    for (size_t i = 0; i < types_.size(); ++i) Release(stack_[i], TypeOf(types_[i]));
  }

  // Someone else owns the values from now on.
  void Disown() { types_ = {}; }

 private:
  static schemas::OpType TypeOf(const schemas::OpType& type) { return type; }
  static schemas::OpType TypeOf(const schemas::OpParameter& named) { return named.type; }

  const Value* stack_;
  std::span<const Typed> types_;
};

// Views values as an op's arguments. A view lasts as long as its value and this object.
class ValueViewer {
 public:
  AotiValue View(Value value, const schemas::OpType& type);

 private:
  AotiValue ViewList(const List* list, const schemas::OpType& type);
  AotiValue ViewTensor(Value handle, const schemas::OpType& type);

  std::forward_list<DLManagedTensorVersioned> tensors_;
  std::forward_list<std::vector<AotiValue>> lists_;
  std::forward_list<std::vector<double>> reals_;
};

}  // namespace aoti::proxy::stable
