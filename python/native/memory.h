// The type Memory, which keeps the elements of a tensor alive as the base of a NumPy array.
#pragma once

#include <dlpack/dlpack.h>

#include "python/native/python.h"

namespace aoti::python {

struct CallDeleter {
  void operator()(DLManagedTensorVersioned* tensor) const {
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
  }
};
using OwnedTensor = std::unique_ptr<DLManagedTensorVersioned, CallDeleter>;

bool AddMemoryType(PyObject* module);

// A Memory that frees `tensor`.
Ref Adopt(OwnedTensor tensor);

// An array over the elements, or an aoti_runner.Tensor if NumPy lacks their dtype.
Ref AdoptAsArray(OwnedTensor tensor);

// The same for elements that live as long as `owner`. The description need not.
Ref ViewAsArray(const DLManagedTensorVersioned& tensor, PyObject* owner);

}  // namespace aoti::python
