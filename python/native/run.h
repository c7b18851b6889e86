// Runs a model. aoti_runner/_native.pyi describes the arguments.
#pragma once

#include "python/native/python.h"

namespace aoti::python {

PyObject* Run(PyObject* module, PyObject* const* arguments, Py_ssize_t count);
PyObject* RunDescribed(PyObject* module, PyObject* const* arguments, Py_ssize_t count);
PyObject* SetMainThread(PyObject* module, PyObject* identity);

// What keeps `address` valid, if that is in an input of a run on this thread, and otherwise null.
// It sets no exception.
PyObject* OwnerOfInput(const void* address);

}  // namespace aoti::python
