// The extension behind aoti_runner: a run, and all that the library calls back.
#include <dlpack/dlpack.h>

#include <array>

#include "python/native/handle.h"
#include "python/native/hooks.h"
#include "python/native/memory.h"
#include "python/native/op_call.h"
#include "python/native/python.h"
#include "python/native/run.h"

namespace aoti::python {
namespace {

PyObject* loans = nullptr;

void EndLoan(DLManagedTensorVersioned* tensor) {
  const HoldingGil gil;
  Ref pending = TakeException();
  const Ref address(PyLong_FromVoidPtr(tensor));
  if (!address || PyDict_DelItem(loans, address.get()) != 0) PyErr_Clear();
  if (pending) Raise(std::move(pending));
}

PyObject* Connect(PyObject* /*module*/, PyObject* source) {
  const auto take = [&](const char* name, PyObject*& hook) {
    hook = PyObject_GetAttrString(source, name);
    return hook != nullptr;
  };
  const bool is_whole = take("ndarray", hooks.ndarray) && take("asarray", hooks.asarray) &&
                        take("check", hooks.check) &&
                        take("invalid_argument", hooks.invalid_argument) &&
                        take("borrow", hooks.borrow) && take("library_of", hooks.library_of) &&
                        take("typed", hooks.typed) && take("dtype_name", hooks.dtype_name) &&
                        take("device_name", hooks.device_name) &&
                        take("write_back", hooks.write_back) && take("thread", hooks.thread);
  return is_whole ? Py_NewRef(Py_None) : nullptr;
}

PyMethodDef FastCall(const char* name,
                     PyObject* (*function)(PyObject*, PyObject* const*, Py_ssize_t)) noexcept {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
          METH_FASTCALL};
}

auto functions = std::to_array<PyMethodDef>({FastCall("run", Run),
                                             FastCall("run_described", RunDescribed),
                                             {"connect", Connect, METH_O},
                                             {"set_main_thread", SetMainThread, METH_O},
                                             {}});

PyModuleDef definition{PyModuleDef_HEAD_INIT, "aoti_runner._native", nullptr, -1, functions.data()};

template <typename Function>
bool AddAddress(PyObject* module, const char* name, Function* function) {
  const Ref address(PyLong_FromVoidPtr(reinterpret_cast<void*>(function)));
  return PyModule_AddObjectRef(module, name, address.get()) == 0;
}

}  // namespace
}  // namespace aoti::python

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): Python names it.
PyMODINIT_FUNC PyInit__native() {
  using namespace aoti::python;  // NOLINT(google-build-using-namespace)
  Ref module(PyModule_Create(&definition));
  if (!module) return nullptr;
  loans = PyDict_New();
  const bool is_whole = PyModule_AddObjectRef(module.get(), "loans", loans) == 0 &&
                        AddHandleType(module.get()) && AddMemoryType(module.get()) &&
                        AddAddress(module.get(), "CALL_OP", CallOp) &&
                        AddAddress(module.get(), "END_LOAN", EndLoan);
  return is_whole ? module.release() : nullptr;
}
