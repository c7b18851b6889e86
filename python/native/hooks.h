// What the native code leaves to Python: all that is rare. aoti_runner/_hooks.py describes each.
#pragma once

#include <aoti/c/error.h>

#include "python/native/python.h"

namespace aoti::python {

struct Hooks {
  PyObject* ndarray;
  PyObject* asarray;
  PyObject* check;
  PyObject* invalid_argument;
  PyObject* borrow;
  PyObject* library_of;
  PyObject* typed;
  PyObject* dtype_name;
  PyObject* device_name;
  PyObject* write_back;
  PyObject* thread;
};

inline Hooks hooks;

// Sets the exception for `error`, which it frees.
inline void RaiseError(AotiError* error) {
  const Ref address(PyLong_FromVoidPtr(error));
  if (!address) return aoti_error_release(error);
  Call(hooks.check, address.get());
}

}  // namespace aoti::python
