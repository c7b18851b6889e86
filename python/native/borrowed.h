// Describes a Python object as a DLPack tensor, without copying its elements.
#pragma once

#include <dlpack/dlpack.h>

#include <array>
#include <cstdint>

#include "python/native/library.h"
#include "python/native/python.h"

namespace aoti::python {

class Borrowed {
 public:
  Borrowed() = default;
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() = default;

  // Call it once. `library` is that of `value`, and `label` names that in an error.
  bool Take(PyObject* value, const Library& library, PyObject* label);

  // It is valid for as long as this is.
  const DLManagedTensorVersioned* tensor() const { return tensor_; }
  // The elements are valid for as long as this is.
  PyObject* owner() const { return owner_.get(); }
  // Whether `address` is within the bytes that the elements span.
  bool Spans(const void* address) const;

 private:
  // A tensor with more goes the slower way.
  static constexpr int kMaxRank = 8;

  // These may leave an exception set.
  bool TakeBuffer(PyObject* array);
  bool TakeExchanged(PyObject* value, const Library& library);

  const DLManagedTensorVersioned* tensor_ = &own_;
  Ref owner_;
  DLManagedTensorVersioned own_{.version = {DLPACK_MAJOR_VERSION, 0}};
  std::array<int64_t, kMaxRank> sizes_{};
  std::array<int64_t, kMaxRank> strides_{};
};

}  // namespace aoti::python
