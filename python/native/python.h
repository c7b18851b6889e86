// Python's limited API, so that one binary serves every version, and what makes it safe to use.
//
// A function here that can fail returns null or false with a Python exception set.
#pragma once

// Python 3.10 has the buffer protocol just as 3.11 does, but does not list it in the limited API.
// Nothing else that is newer than 3.10 may be used.
#define Py_LIMITED_API 0x030B0000  // NOLINT(readability-identifier-naming)
#include <Python.h>

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

namespace aoti::python {

// Owns a reference, or is null.
class Ref {
 public:
  explicit Ref(PyObject* owned = nullptr) : object_(owned) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  static Ref To(PyObject* object) { return Ref(Py_XNewRef(object)); }

  explicit operator bool() const { return object_ != nullptr; }
  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_;
};

// Value-initialized items on Python's heap.
template <typename T>
class Items {
 public:
  explicit Items(size_t count) : data_(static_cast<T*>(PyMem_Malloc(count * sizeof(T)))) {
    if (data_ == nullptr) {
      PyErr_NoMemory();
      return;
    }
    size_ = count;
    std::uninitialized_value_construct_n(data_, size_);
  }
  Items(const Items&) = delete;
  Items& operator=(const Items&) = delete;
  ~Items() {
    std::destroy_n(data_, size_);
    PyMem_Free(static_cast<void*>(data_));
  }

  explicit operator bool() const { return data_ != nullptr; }
  T& operator[](size_t index) const { return data_[index]; }
  T* data() const { return data_; }
  size_t size() const { return size_; }
  std::span<T> span() const { return {data_, size_}; }

 private:
  T* data_;
  size_t size_ = 0;
};

// Holds the GIL for a scope, on a thread that may have it already.
class HoldingGil {
 public:
  HoldingGil() = default;
  HoldingGil(const HoldingGil&) = delete;
  HoldingGil& operator=(const HoldingGil&) = delete;
  ~HoldingGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = PyGILState_Ensure();
};

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { PyEval_RestoreThread(state_); }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

template <typename... Objects>
Ref Call(PyObject* function, Objects*... arguments) {
  return Ref(PyObject_CallFunctionObjArgs(function, arguments..., nullptr));
}

// Clears the exception that is set, if there is one, and returns it.
inline Ref TakeException() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return Ref(value);
}

inline void Raise(Ref exception) {
  PyObject* const traceback = PyException_GetTraceback(exception.get());
  PyObject* const type = PyObject_Type(exception.get());
  PyErr_Restore(type, exception.release(), traceback);
}

// The end of the deallocation of an instance of a heap type.
inline void FreeInstance(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

template <typename Function>
PyType_Slot Slot(int slot, Function* function) {
  return {slot, reinterpret_cast<void*>(function)};
}

}  // namespace aoti::python
