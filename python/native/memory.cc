#include "python/native/memory.h"

#include <aoti/c/transfer.h>

#include <array>

#include "python/native/hooks.h"

namespace aoti::python {
namespace {

// What NumPy's `__array_struct__` protocol calls PyArrayInterface.
struct ArrayInterface {
  static constexpr int kNotSwapped = 0x200;
  static constexpr int kWriteable = 0x400;

  int two;
  int rank;
  char kind;
  int item_size;
  int flags;
  Py_ssize_t* sizes;
  Py_ssize_t* byte_strides;
  void* data;
  PyObject* fields;
};

// The sizes and the strides follow it.
struct Memory {
  PyVarObject base;
  ArrayInterface array;
  DLDataType dtype;
  DLDevice device;
  bool waits_for_device;
  DLManagedTensorVersioned* owned;
  PyObject* needs;
};

PyTypeObject* memory_type = nullptr;

Memory& Self(PyObject* object) { return *reinterpret_cast<Memory*>(object); }

// NumPy's letter for the kind of dtype, or 0 if it lacks the dtype.
char KindOf(DLDataType dtype) {
  switch (dtype.code) {
    case kDLInt:
      return 'i';
    case kDLUInt:
      return 'u';
    case kDLFloat:
      return 'f';
    case kDLBool:
      return 'b';
    case kDLComplex:
      return dtype.bits >= 64 ? 'c' : '\0';
    default:
      return '\0';
  }
}

// `managed` is from the library, which always gives strides.
Ref Describe(const DLManagedTensorVersioned& managed) {
  const DLTensor& tensor = managed.dl_tensor;
  Ref object(PyType_GenericAlloc(memory_type, Py_ssize_t{2} * tensor.ndim));
  if (!object) return object;
  Memory& memory = Self(object.get());
  auto* const sizes = reinterpret_cast<Py_ssize_t*>(&memory + 1);
  const char kind = KindOf(tensor.dtype);
  const bool is_read_only = (managed.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  memory.array = {
      .two = 2,
      .rank = tensor.ndim,
      .kind = kind != '\0' ? kind : 'u',
      .item_size = tensor.dtype.bits * tensor.dtype.lanes / 8,
      .flags = ArrayInterface::kNotSwapped | (is_read_only ? 0 : ArrayInterface::kWriteable),
      .sizes = sizes,
      .byte_strides = sizes + tensor.ndim,
      // Given null, as an empty tensor may have, NumPy would allocate.
      .data = tensor.data != nullptr ? static_cast<char*>(tensor.data) + tensor.byte_offset
                                     : static_cast<void*>(sizes)};
  for (int d = 0; d < tensor.ndim; ++d) {
    sizes[d] = tensor.shape[d];
    memory.array.byte_strides[d] = tensor.strides[d] * memory.array.item_size;
  }
  memory.dtype = tensor.dtype;
  memory.device = tensor.device;
  return object;
}

Ref AsArray(const Ref& memory) {
  if (!memory) return Ref();
  const bool is_in_numpy = KindOf(Self(memory.get()).dtype) != '\0';
  return Call(is_in_numpy ? hooks.asarray : hooks.typed, memory.get());
}

PyObject* New(PyTypeObject* /*type*/, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* address = nullptr;
  if (PyArg_ParseTuple(arguments, "O!", &PyLong_Type, &address) == 0) return nullptr;
  auto* const tensor = static_cast<DLManagedTensorVersioned*>(PyLong_AsVoidPtr(address));
  return Adopt(OwnedTensor(tensor)).release();
}

void Deallocate(PyObject* self) {
  const Memory& memory = Self(self);
  if (memory.waits_for_device) {
    const WithoutGil waiting;
    // If this fails, so has a kernel, and none is running.
    aoti_error_release(aoti_synchronize_device(memory.device));
  }
  if (memory.owned != nullptr) CallDeleter()(memory.owned);
  Py_XDECREF(memory.needs);
  FreeInstance(self);
}

// NumPy keeps the object that it asked alive.
PyObject* ArrayStruct(PyObject* self, void* /*closure*/) {
  return PyCapsule_New(&Self(self).array, nullptr, nullptr);
}

PyObject* DType(PyObject* self, void* /*closure*/) {
  const DLDataType dtype = Self(self).dtype;
  return Py_BuildValue("iii", dtype.code, dtype.bits, dtype.lanes);
}

PyObject* Device(PyObject* self, void* /*closure*/) {
  return Py_BuildValue("ii", Self(self).device.device_type, Self(self).device.device_id);
}

PyObject* Keep(PyObject* self, PyObject* object) {
  const Ref former(std::exchange(Self(self).needs, Py_NewRef(object)));
  Py_RETURN_NONE;
}

PyObject* WaitBeforeFreeing(PyObject* self, PyObject* /*unused*/) {
  Self(self).waits_for_device = true;
  Py_RETURN_NONE;
}

auto attributes = std::to_array<PyGetSetDef>(
    {{"__array_struct__", ArrayStruct}, {"dtype", DType}, {"device", Device}, {}});
auto methods = std::to_array<PyMethodDef>(
    {{"keep", Keep, METH_O}, {"wait_before_freeing", WaitBeforeFreeing, METH_NOARGS}, {}});

}  // namespace

bool AddMemoryType(PyObject* module) {
  auto slots = std::to_array<PyType_Slot>({Slot(Py_tp_new, New),
                                           Slot(Py_tp_dealloc, Deallocate),
                                           {Py_tp_getset, attributes.data()},
                                           {Py_tp_methods, methods.data()},
                                           {}});
  PyType_Spec spec{"aoti_runner._native.Memory", sizeof(Memory), sizeof(Py_ssize_t),
                   Py_TPFLAGS_DEFAULT, slots.data()};
  memory_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  return memory_type != nullptr && PyModule_AddType(module, memory_type) == 0;
}

Ref Adopt(OwnedTensor tensor) {
  Ref memory = Describe(*tensor);
  if (memory) Self(memory.get()).owned = tensor.release();
  return memory;
}

Ref AdoptAsArray(OwnedTensor tensor) { return AsArray(Adopt(std::move(tensor))); }

Ref ViewAsArray(const DLManagedTensorVersioned& tensor, PyObject* owner) {
  const Ref memory = Describe(tensor);
  if (memory) Self(memory.get()).needs = Py_NewRef(owner);
  return AsArray(memory);
}

}  // namespace aoti::python
