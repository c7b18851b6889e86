#include "python/native/library.h"

#include "python/native/hooks.h"

namespace aoti::python {
namespace {

const DLPackExchangeAPI* ExchangeIn(PyObject* capsule) {
  constexpr const char* kName = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule, kName) == 0) return nullptr;
  const auto* const api =
      static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule, kName));
  return api->header.version.major == DLPACK_MAJOR_VERSION ? api : nullptr;
}

bool IsNot(PyObject* predicate, PyObject* tensor) {
  return predicate == Py_None || Call(predicate, tensor).get() == Py_False;
}

}  // namespace

std::optional<Library> Library::Of(PyObject* tensor) {
  auto* const type = reinterpret_cast<PyObject*>(Py_TYPE(tensor));
  Library library;
  if (type == hooks.ndarray) return library;
  library.entry_ = Call(hooks.library_of, type);
  if (!library.entry_) return std::nullopt;
  library.exchange_ = ExchangeIn(PyTuple_GetItem(library.entry_.get(), 0));
  library.is_negated_ = PyTuple_GetItem(library.entry_.get(), 1);
  library.is_conjugated_ = PyTuple_GetItem(library.entry_.get(), 2);
  library.from_dlpack_ = PyTuple_GetItem(library.entry_.get(), 3);
  return library;
}

bool Library::Describe(PyObject* tensor, DLTensor& description) const {
  if (exchange_ == nullptr || exchange_->dltensor_from_py_object_no_sync == nullptr) return false;
  // PyTorch describes a lazily negated or conjugated view without its sign.
  return IsNot(is_negated_, tensor) &&
         exchange_->dltensor_from_py_object_no_sync(tensor, &description) == 0 &&
         description.device.device_type == kDLCPU &&
         (description.dtype.code != kDLComplex || IsNot(is_conjugated_, tensor));
}

Ref Library::ToTensor(OwnedTensor tensor) const {
  if (exchange_ != nullptr) {
    void* object = nullptr;
    const int status = exchange_->managed_tensor_to_py_object_no_sync(tensor.release(), &object);
    return Ref(status == 0 ? static_cast<PyObject*>(object) : nullptr);
  }
  Ref array = AdoptAsArray(std::move(tensor));
  if (!array || from_dlpack_ == Py_None) return array;
  return Call(from_dlpack_, array.get());
}

}  // namespace aoti::python
