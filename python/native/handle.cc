#include "python/native/handle.h"

#include <array>

#include "python/native/hooks.h"

namespace aoti::python {
namespace {

struct Handle {
  PyObject base;
  void* address;
  void (*release)(void*);
  PyObject* needs;
};

PyTypeObject* handle_type = nullptr;

Handle& Self(PyObject* object) { return *reinterpret_cast<Handle*>(object); }

PyObject* New(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* release = nullptr;
  PyObject* needs = Py_None;
  if (PyArg_ParseTuple(arguments, "O!|O", &PyLong_Type, &release, &needs) == 0) return nullptr;
  PyObject* const self = PyType_GenericAlloc(type, 0);
  if (self == nullptr) return nullptr;
  Self(self).release = reinterpret_cast<void (*)(void*)>(PyLong_AsVoidPtr(release));
  Self(self).needs = Py_NewRef(needs);
  return self;
}

// Another finalizer of the same cycle may still use the handle, and then gets an error.
void Finalize(PyObject* self) {
  void* const address = std::exchange(Self(self).address, nullptr);
  if (address == nullptr) return;
  const WithoutGil may_wait;
  Self(self).release(address);
}

int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(Self(self).needs);
  return 0;
}

int Clear(PyObject* self) {
  Py_CLEAR(Self(self).needs);
  return 0;
}

void Deallocate(PyObject* self) {
  PyObject_GC_UnTrack(self);
  Finalize(self);
  Clear(self);
  FreeInstance(self);
}

int IsOpen(PyObject* self) { return Self(self).address != nullptr ? 1 : 0; }

PyObject* Address(PyObject* self, void* /*closure*/) {
  return PyLong_FromVoidPtr(Self(self).address);
}

PyObject* Receiver(PyObject* self, void* /*closure*/) {
  return PyLong_FromVoidPtr(static_cast<void*>(&Self(self).address));
}

PyObject* Needs(PyObject* self, void* /*closure*/) {
  return Py_NewRef(Self(self).needs != nullptr ? Self(self).needs : Py_None);
}

auto attributes = std::to_array<PyGetSetDef>(
    {{"_as_parameter_", Address}, {"receiver", Receiver}, {"needs", Needs}, {}});

}  // namespace

bool AddHandleType(PyObject* module) {
  auto slots = std::to_array<PyType_Slot>({Slot(Py_tp_new, New),
                                           Slot(Py_tp_finalize, Finalize),
                                           Slot(Py_tp_traverse, Traverse),
                                           Slot(Py_tp_clear, Clear),
                                           Slot(Py_tp_dealloc, Deallocate),
                                           Slot(Py_nb_bool, IsOpen),
                                           {Py_tp_getset, attributes.data()},
                                           {}});
  PyType_Spec spec{"aoti_runner._native.Handle", sizeof(Handle), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC, slots.data()};
  handle_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  return handle_type != nullptr && PyModule_AddType(module, handle_type) == 0;
}

bool ReadHandle(PyObject* handle, const char* what, void** address) {
  *address = Py_IS_TYPE(handle, handle_type) != 0 ? Self(handle).address : nullptr;
  if (*address != nullptr || handle == Py_None) return true;
  PyErr_Format(hooks.invalid_argument, "the %s is closed", what);
  return false;
}

}  // namespace aoti::python
