// The type Handle, which owns an object of the library.
//
// It is native because Python drops an exception, such as that of Ctrl-C, that a `__del__` raises.
#pragma once

#include "python/native/python.h"

namespace aoti::python {

bool AddHandleType(PyObject* module);

// Gives what `handle` owns, or null for None. Fails if that has been released, and then calls it
// `what`.
bool ReadHandle(PyObject* handle, const char* what, void** address);

}  // namespace aoti::python
