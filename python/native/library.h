// How tensors are exchanged with the library that a class is from.
#pragma once

#include <dlpack/dlpack.h>

#include <optional>

#include "python/native/memory.h"
#include "python/native/python.h"

namespace aoti::python {

class Library {
 public:
  // The default is NumPy.
  Library() = default;
  static std::optional<Library> Of(PyObject* tensor);

  // Describes `tensor` through DLPack's C exchange, with sizes that the tensor still owns. Returns
  // false if it must go another way. Only then may an exception be set.
  bool Describe(PyObject* tensor, DLTensor& description) const;

  Ref ToTensor(OwnedTensor tensor) const;

 private:
  Ref entry_;  // Owns the objects below, each of which is None if the library lacks it.
  const DLPackExchangeAPI* exchange_ = nullptr;
  PyObject* is_negated_ = Py_None;
  PyObject* is_conjugated_ = Py_None;
  PyObject* from_dlpack_ = Py_None;
};

}  // namespace aoti::python
